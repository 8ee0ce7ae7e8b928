include: ../templates/task.yaml
task: multieurlex_all_cs
legal_level: all_levels
legal_language: cs
