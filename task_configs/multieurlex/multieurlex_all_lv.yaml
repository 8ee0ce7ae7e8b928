include: ../templates/task.yaml
task: multieurlex_all_lv
legal_level: all_levels
legal_language: lv
