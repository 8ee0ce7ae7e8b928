include: ../legal_lite/legal_lite_mlb_ne_cz.yaml
task: legal_base_mlb_ne_cz
legal_for_base_models: true
