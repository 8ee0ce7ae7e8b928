include: ../mlb/mlb_cop_fr.yaml
task: legal_lite_mlb_cop_fr
legal_keep: 70
