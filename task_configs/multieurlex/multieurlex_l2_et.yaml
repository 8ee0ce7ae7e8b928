include: ../templates/task.yaml
task: multieurlex_l2_et
legal_level: level_2
legal_language: et
