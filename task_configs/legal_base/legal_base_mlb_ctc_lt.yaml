include: ../legal_lite/legal_lite_mlb_ctc_lt.yaml
task: legal_base_mlb_ctc_lt
legal_for_base_models: true
