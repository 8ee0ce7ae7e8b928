include: ../templates/task.yaml
task: multieurlex_sk
legal_level: level_3
legal_language: sk
