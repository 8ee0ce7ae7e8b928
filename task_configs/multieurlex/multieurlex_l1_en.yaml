include: ../templates/task.yaml
task: multieurlex_l1_en
legal_level: level_1
legal_language: en
