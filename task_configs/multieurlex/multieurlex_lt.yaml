include: ../templates/task.yaml
task: multieurlex_lt
legal_level: level_3
legal_language: lt
