include: ../templates/task.yaml
task: multieurlex_l2_da
legal_level: level_2
legal_language: da
