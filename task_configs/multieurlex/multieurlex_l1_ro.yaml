include: ../templates/task.yaml
task: multieurlex_l1_ro
legal_level: level_1
legal_language: ro
