include: ../templates/task.yaml
task: multieurlex_all_hu
legal_level: all_levels
legal_language: hu
