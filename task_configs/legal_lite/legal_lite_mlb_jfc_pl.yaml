include: ../mlb/mlb_jfc_pl.yaml
task: legal_lite_mlb_jfc_pl
legal_keep: 70
