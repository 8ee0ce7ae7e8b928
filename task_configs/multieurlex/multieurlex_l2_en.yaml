include: ../templates/task.yaml
task: multieurlex_l2_en
legal_level: level_2
legal_language: en
