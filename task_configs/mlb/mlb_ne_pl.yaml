include: ../templates/task.yaml
task: mlb_ne_pl
legal_cell: ne_pl
