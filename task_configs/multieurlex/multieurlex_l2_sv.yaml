include: ../templates/task.yaml
task: multieurlex_l2_sv
legal_level: level_2
legal_language: sv
