include: ../templates/task.yaml
task: multieurlex_all_de
legal_level: all_levels
legal_language: de
