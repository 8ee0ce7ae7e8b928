include: ../templates/task.yaml
task: mlb_ctc_pl
legal_cell: ctc_pl
