include: ../templates/task.yaml
task: mlb_ctc_cz
legal_cell: ctc_cz
