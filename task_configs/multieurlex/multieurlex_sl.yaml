include: ../templates/task.yaml
task: multieurlex_sl
legal_level: level_3
legal_language: sl
