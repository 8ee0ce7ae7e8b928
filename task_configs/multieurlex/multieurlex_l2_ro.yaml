include: ../templates/task.yaml
task: multieurlex_l2_ro
legal_level: level_2
legal_language: ro
