include: ../templates/task.yaml
task: mlb_cop_ua
legal_cell: cop_ua
