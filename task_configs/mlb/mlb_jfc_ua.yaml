include: ../templates/task.yaml
task: mlb_jfc_ua
legal_cell: jfc_ua
