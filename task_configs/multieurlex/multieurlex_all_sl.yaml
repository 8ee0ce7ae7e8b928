include: ../templates/task.yaml
task: multieurlex_all_sl
legal_level: all_levels
legal_language: sl
