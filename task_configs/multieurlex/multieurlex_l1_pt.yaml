include: ../templates/task.yaml
task: multieurlex_l1_pt
legal_level: level_1
legal_language: pt
