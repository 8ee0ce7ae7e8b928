include: ../mlb/mlb_jfc_ua.yaml
task: legal_lite_mlb_jfc_ua
legal_keep: 70
