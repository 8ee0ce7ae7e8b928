include: ../templates/task.yaml
task: mlb_cop_fr
legal_cell: cop_fr
