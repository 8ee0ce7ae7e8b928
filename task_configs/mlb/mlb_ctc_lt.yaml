include: ../templates/task.yaml
task: mlb_ctc_lt
legal_cell: ctc_lt
