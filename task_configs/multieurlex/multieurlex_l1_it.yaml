include: ../templates/task.yaml
task: multieurlex_l1_it
legal_level: level_1
legal_language: it
