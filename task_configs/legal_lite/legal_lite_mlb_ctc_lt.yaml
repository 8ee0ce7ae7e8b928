include: ../mlb/mlb_ctc_lt.yaml
task: legal_lite_mlb_ctc_lt
legal_keep: 70
