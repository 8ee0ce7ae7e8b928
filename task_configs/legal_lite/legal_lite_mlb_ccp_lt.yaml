include: ../mlb/mlb_ccp_lt.yaml
task: legal_lite_mlb_ccp_lt
legal_keep: 70
