include: ../templates/task.yaml
task: multieurlex_hr
legal_level: level_3
legal_language: hr
