include: ../templates/task.yaml
task: multieurlex_cs
legal_level: level_3
legal_language: cs
