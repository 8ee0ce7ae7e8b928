include: ../legal_lite/legal_lite_mlb_jfc_cz.yaml
task: legal_base_mlb_jfc_cz
legal_for_base_models: true
