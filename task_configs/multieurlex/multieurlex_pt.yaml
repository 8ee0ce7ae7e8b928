include: ../templates/task.yaml
task: multieurlex_pt
legal_level: level_3
legal_language: pt
