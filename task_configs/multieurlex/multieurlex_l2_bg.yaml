include: ../templates/task.yaml
task: multieurlex_l2_bg
legal_level: level_2
legal_language: bg
