include: ../mlb/mlb_ctc_ua.yaml
task: legal_lite_mlb_ctc_ua
legal_keep: 70
