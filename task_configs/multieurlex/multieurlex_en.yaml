include: ../templates/task.yaml
task: multieurlex_en
legal_level: level_3
legal_language: en
