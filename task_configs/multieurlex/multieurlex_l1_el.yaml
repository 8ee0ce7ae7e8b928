include: ../templates/task.yaml
task: multieurlex_l1_el
legal_level: level_1
legal_language: el
