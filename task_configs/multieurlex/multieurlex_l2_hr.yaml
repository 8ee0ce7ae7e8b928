include: ../templates/task.yaml
task: multieurlex_l2_hr
legal_level: level_2
legal_language: hr
