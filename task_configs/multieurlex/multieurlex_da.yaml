include: ../templates/task.yaml
task: multieurlex_da
legal_level: level_3
legal_language: da
