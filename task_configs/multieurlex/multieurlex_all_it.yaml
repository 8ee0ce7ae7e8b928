include: ../templates/task.yaml
task: multieurlex_all_it
legal_level: all_levels
legal_language: it
