include: ../templates/task.yaml
task: multieurlex_l1_pl
legal_level: level_1
legal_language: pl
