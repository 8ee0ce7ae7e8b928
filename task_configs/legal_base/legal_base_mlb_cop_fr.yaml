include: ../legal_lite/legal_lite_mlb_cop_fr.yaml
task: legal_base_mlb_cop_fr
legal_for_base_models: true
