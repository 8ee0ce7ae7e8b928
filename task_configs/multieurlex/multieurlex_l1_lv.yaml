include: ../templates/task.yaml
task: multieurlex_l1_lv
legal_level: level_1
legal_language: lv
