include: ../legal_lite/legal_lite_mlb_cop_ua.yaml
task: legal_base_mlb_cop_ua
legal_for_base_models: true
