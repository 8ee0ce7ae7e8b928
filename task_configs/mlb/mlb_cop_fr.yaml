include: ../templates/classification.yaml
task: mlb_cop_fr
legal_cell: cop_fr
