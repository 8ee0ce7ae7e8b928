include: ../templates/task.yaml
task: multieurlex_l1_es
legal_level: level_1
legal_language: es
