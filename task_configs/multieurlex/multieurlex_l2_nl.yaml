include: ../templates/task.yaml
task: multieurlex_l2_nl
legal_level: level_2
legal_language: nl
