include: ../templates/task.yaml
task: multieurlex_all_en
legal_level: all_levels
legal_language: en
