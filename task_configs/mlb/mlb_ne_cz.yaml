include: ../templates/task.yaml
task: mlb_ne_cz
legal_cell: ne_cz
