include: ../templates/task.yaml
task: multieurlex_l1_hu
legal_level: level_1
legal_language: hu
