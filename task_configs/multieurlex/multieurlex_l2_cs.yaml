include: ../templates/task.yaml
task: multieurlex_l2_cs
legal_level: level_2
legal_language: cs
