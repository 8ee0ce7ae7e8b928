include: ../templates/task.yaml
task: mlb_ctc_fr
legal_cell: ctc_fr
