include: ../templates/task.yaml
task: multieurlex_hu
legal_level: level_3
legal_language: hu
