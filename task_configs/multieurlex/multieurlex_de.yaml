include: ../templates/task.yaml
task: multieurlex_de
legal_level: level_3
legal_language: de
