include: ../templates/task.yaml
task: multieurlex_l1_sv
legal_level: level_1
legal_language: sv
