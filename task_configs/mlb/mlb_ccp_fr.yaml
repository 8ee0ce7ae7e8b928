include: ../templates/task.yaml
task: mlb_ccp_fr
legal_cell: ccp_fr
