include: ../templates/task.yaml
task: multieurlex_l1_fr
legal_level: level_1
legal_language: fr
