include: ../legal_lite/legal_lite_mlb_ctc_pl.yaml
task: legal_base_mlb_ctc_pl
legal_for_base_models: true
