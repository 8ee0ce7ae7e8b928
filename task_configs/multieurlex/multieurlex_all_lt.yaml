include: ../templates/task.yaml
task: multieurlex_all_lt
legal_level: all_levels
legal_language: lt
