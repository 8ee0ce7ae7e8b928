include: ../mlb/mlb_ne_cz.yaml
task: legal_lite_mlb_ne_cz
legal_keep: 70
