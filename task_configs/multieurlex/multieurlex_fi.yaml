include: ../templates/task.yaml
task: multieurlex_fi
legal_level: level_3
legal_language: fi
