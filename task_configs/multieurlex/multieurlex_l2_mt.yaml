include: ../templates/task.yaml
task: multieurlex_l2_mt
legal_level: level_2
legal_language: mt
