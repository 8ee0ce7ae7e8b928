include: ../templates/task.yaml
task: multieurlex_l2_it
legal_level: level_2
legal_language: it
