include: ../templates/task.yaml
task: multieurlex_l1_da
legal_level: level_1
legal_language: da
