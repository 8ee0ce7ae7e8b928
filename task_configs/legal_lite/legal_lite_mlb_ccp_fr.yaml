include: ../mlb/mlb_ccp_fr.yaml
task: legal_lite_mlb_ccp_fr
legal_keep: 70
