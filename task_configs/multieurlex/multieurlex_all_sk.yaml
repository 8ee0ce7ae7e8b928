include: ../templates/task.yaml
task: multieurlex_all_sk
legal_level: all_levels
legal_language: sk
