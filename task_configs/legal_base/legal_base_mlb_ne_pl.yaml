include: ../legal_lite/legal_lite_mlb_ne_pl.yaml
task: legal_base_mlb_ne_pl
legal_for_base_models: true
