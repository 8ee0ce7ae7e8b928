include: ../templates/task.yaml
task: multieurlex_it
legal_level: level_3
legal_language: it
