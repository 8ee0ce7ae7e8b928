include: ../templates/task.yaml
task: multieurlex_l1_cs
legal_level: level_1
legal_language: cs
