include: ../templates/task.yaml
task: mlb_ccp_lt
legal_cell: ccp_lt
