include: ../templates/task.yaml
task: multieurlex_mt
legal_level: level_3
legal_language: mt
