include: ../templates/task.yaml
task: mlb_jfc_nl
legal_cell: jfc_nl
