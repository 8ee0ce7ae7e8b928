include: ../templates/task.yaml
task: multieurlex_l1_sk
legal_level: level_1
legal_language: sk
