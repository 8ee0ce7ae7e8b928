include: ../templates/task.yaml
task: multieurlex_l2_pt
legal_level: level_2
legal_language: pt
