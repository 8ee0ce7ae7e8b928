include: ../templates/task.yaml
task: multieurlex_all_es
legal_level: all_levels
legal_language: es
