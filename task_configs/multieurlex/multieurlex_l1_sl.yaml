include: ../templates/task.yaml
task: multieurlex_l1_sl
legal_level: level_1
legal_language: sl
