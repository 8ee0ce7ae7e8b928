include: ../templates/task.yaml
task: multieurlex_sv
legal_level: level_3
legal_language: sv
