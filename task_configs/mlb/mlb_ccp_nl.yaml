include: ../templates/task.yaml
task: mlb_ccp_nl
legal_cell: ccp_nl
