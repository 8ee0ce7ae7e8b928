include: ../templates/task.yaml
task: multieurlex_l1_mt
legal_level: level_1
legal_language: mt
