include: ../templates/task.yaml
task: multieurlex_l2_pl
legal_level: level_2
legal_language: pl
