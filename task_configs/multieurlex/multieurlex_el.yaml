include: ../templates/task.yaml
task: multieurlex_el
legal_level: level_3
legal_language: el
