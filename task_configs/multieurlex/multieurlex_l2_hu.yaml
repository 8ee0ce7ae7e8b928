include: ../templates/task.yaml
task: multieurlex_l2_hu
legal_level: level_2
legal_language: hu
