include: ../templates/task.yaml
task: multieurlex_ro
legal_level: level_3
legal_language: ro
