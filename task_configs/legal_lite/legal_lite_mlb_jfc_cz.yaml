include: ../mlb/mlb_jfc_cz.yaml
task: legal_lite_mlb_jfc_cz
legal_keep: 70
