include: ../templates/task.yaml
task: multieurlex_l2_de
legal_level: level_2
legal_language: de
