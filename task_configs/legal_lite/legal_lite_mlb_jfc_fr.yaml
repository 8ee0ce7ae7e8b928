include: ../mlb/mlb_jfc_fr.yaml
task: legal_lite_mlb_jfc_fr
legal_keep: 70
