include: ../templates/task.yaml
task: multieurlex_all_mt
legal_level: all_levels
legal_language: mt
