include: ../templates/task.yaml
task: multieurlex_all_sv
legal_level: all_levels
legal_language: sv
