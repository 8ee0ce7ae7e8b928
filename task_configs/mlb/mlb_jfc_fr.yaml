include: ../templates/task.yaml
task: mlb_jfc_fr
legal_cell: jfc_fr
