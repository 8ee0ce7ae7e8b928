include: ../templates/task.yaml
task: multieurlex_bg
legal_level: level_3
legal_language: bg
