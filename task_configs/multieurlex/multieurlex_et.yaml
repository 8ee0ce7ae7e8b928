include: ../templates/task.yaml
task: multieurlex_et
legal_level: level_3
legal_language: et
