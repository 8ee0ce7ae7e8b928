include: ../templates/task.yaml
task: multieurlex_all_et
legal_level: all_levels
legal_language: et
