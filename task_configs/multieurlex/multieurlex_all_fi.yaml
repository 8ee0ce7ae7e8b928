include: ../templates/task.yaml
task: multieurlex_all_fi
legal_level: all_levels
legal_language: fi
