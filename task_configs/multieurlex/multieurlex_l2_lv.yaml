include: ../templates/task.yaml
task: multieurlex_l2_lv
legal_level: level_2
legal_language: lv
