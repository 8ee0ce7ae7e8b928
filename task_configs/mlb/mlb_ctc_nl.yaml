include: ../templates/task.yaml
task: mlb_ctc_nl
legal_cell: ctc_nl
