include: ../mlb/mlb_ccp_nl.yaml
task: legal_lite_mlb_ccp_nl
legal_keep: 70
