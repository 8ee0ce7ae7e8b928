include: ../templates/task.yaml
task: mlb_ctc_ua
legal_cell: ctc_ua
