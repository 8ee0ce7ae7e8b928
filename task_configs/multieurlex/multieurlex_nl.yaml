include: ../templates/task.yaml
task: multieurlex_nl
legal_level: level_3
legal_language: nl
