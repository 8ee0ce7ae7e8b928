include: ../templates/task.yaml
task: multieurlex_l1_bg
legal_level: level_1
legal_language: bg
