include: ../mlb/mlb_cop_ua.yaml
task: legal_lite_mlb_cop_ua
legal_keep: 70
