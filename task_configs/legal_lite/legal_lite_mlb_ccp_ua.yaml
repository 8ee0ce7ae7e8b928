include: ../mlb/mlb_ccp_ua.yaml
task: legal_lite_mlb_ccp_ua
legal_keep: 70
