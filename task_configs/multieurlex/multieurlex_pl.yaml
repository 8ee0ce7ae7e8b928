include: ../templates/task.yaml
task: multieurlex_pl
legal_level: level_3
legal_language: pl
