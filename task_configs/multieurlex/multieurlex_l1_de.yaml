include: ../templates/task.yaml
task: multieurlex_l1_de
legal_level: level_1
legal_language: de
