include: ../templates/task.yaml
task: multieurlex_all_hr
legal_level: all_levels
legal_language: hr
