include: ../templates/task.yaml
task: mlb_ne_ua
legal_cell: ne_ua
