include: ../templates/task.yaml
task: mlb_jfc_pl
legal_cell: jfc_pl
