include: ../templates/task.yaml
task: multieurlex_l1_nl
legal_level: level_1
legal_language: nl
