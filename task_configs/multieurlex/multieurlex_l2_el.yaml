include: ../templates/task.yaml
task: multieurlex_l2_el
legal_level: level_2
legal_language: el
