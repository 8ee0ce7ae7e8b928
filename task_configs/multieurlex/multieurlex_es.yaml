include: ../templates/task.yaml
task: multieurlex_es
legal_level: level_3
legal_language: es
