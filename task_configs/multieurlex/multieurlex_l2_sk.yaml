include: ../templates/task.yaml
task: multieurlex_l2_sk
legal_level: level_2
legal_language: sk
