include: ../legal_lite/legal_lite_mlb_ctc_ua.yaml
task: legal_base_mlb_ctc_ua
legal_for_base_models: true
