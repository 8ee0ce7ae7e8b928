include: ../templates/task.yaml
task: multieurlex_all_pt
legal_level: all_levels
legal_language: pt
