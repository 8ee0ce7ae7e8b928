include: ../templates/task.yaml
task: multieurlex_all_pl
legal_level: all_levels
legal_language: pl
