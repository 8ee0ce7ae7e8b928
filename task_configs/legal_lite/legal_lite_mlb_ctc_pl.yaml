include: ../mlb/mlb_ctc_pl.yaml
task: legal_lite_mlb_ctc_pl
legal_keep: 70
