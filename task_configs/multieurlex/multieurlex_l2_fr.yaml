include: ../templates/task.yaml
task: multieurlex_l2_fr
legal_level: level_2
legal_language: fr
