include: ../templates/task.yaml
task: multieurlex_all_el
legal_level: all_levels
legal_language: el
