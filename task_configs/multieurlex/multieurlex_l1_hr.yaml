include: ../templates/task.yaml
task: multieurlex_l1_hr
legal_level: level_1
legal_language: hr
