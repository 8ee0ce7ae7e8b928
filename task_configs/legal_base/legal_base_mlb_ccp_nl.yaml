include: ../legal_lite/legal_lite_mlb_ccp_nl.yaml
task: legal_base_mlb_ccp_nl
legal_for_base_models: true
