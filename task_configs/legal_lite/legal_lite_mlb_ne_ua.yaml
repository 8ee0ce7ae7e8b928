include: ../mlb/mlb_ne_ua.yaml
task: legal_lite_mlb_ne_ua
legal_keep: 70
