include: ../templates/task.yaml
task: multieurlex_all_da
legal_level: all_levels
legal_language: da
