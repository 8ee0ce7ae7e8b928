include: ../templates/task.yaml
task: mlb_jfc_cz
legal_cell: jfc_cz
