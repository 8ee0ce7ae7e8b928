include: ../templates/task.yaml
task: multieurlex_all_ro
legal_level: all_levels
legal_language: ro
