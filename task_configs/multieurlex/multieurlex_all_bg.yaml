include: ../templates/task.yaml
task: multieurlex_all_bg
legal_level: all_levels
legal_language: bg
