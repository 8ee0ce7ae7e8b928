include: ../mlb/mlb_jfc_nl.yaml
task: legal_lite_mlb_jfc_nl
legal_keep: 70
