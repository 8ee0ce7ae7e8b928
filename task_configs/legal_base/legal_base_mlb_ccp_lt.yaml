include: ../legal_lite/legal_lite_mlb_ccp_lt.yaml
task: legal_base_mlb_ccp_lt
legal_for_base_models: true
