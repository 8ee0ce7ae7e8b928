include: ../templates/task.yaml
task: multieurlex_l2_sl
legal_level: level_2
legal_language: sl
