include: ../templates/task.yaml
task: multieurlex_all_fr
legal_level: all_levels
legal_language: fr
