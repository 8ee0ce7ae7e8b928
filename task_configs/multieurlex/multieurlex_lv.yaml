include: ../templates/task.yaml
task: multieurlex_lv
legal_level: level_3
legal_language: lv
