include: ../templates/task.yaml
task: multieurlex_all_nl
legal_level: all_levels
legal_language: nl
