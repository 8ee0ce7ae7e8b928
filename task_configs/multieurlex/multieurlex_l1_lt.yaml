include: ../templates/task.yaml
task: multieurlex_l1_lt
legal_level: level_1
legal_language: lt
