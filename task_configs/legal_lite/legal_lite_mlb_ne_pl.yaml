include: ../mlb/mlb_ne_pl.yaml
task: legal_lite_mlb_ne_pl
legal_keep: 70
