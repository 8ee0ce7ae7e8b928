include: ../templates/task.yaml
task: multieurlex_l1_et
legal_level: level_1
legal_language: et
