include: ../templates/task.yaml
task: mlb_ccp_ua
legal_cell: ccp_ua
