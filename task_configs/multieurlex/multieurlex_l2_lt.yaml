include: ../templates/task.yaml
task: multieurlex_l2_lt
legal_level: level_2
legal_language: lt
