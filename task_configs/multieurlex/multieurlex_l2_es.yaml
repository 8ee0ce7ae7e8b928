include: ../templates/task.yaml
task: multieurlex_l2_es
legal_level: level_2
legal_language: es
