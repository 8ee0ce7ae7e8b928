include: ../templates/task.yaml
task: multieurlex_fr
legal_level: level_3
legal_language: fr
