include: ../templates/task.yaml
task: multieurlex_l1_fi
legal_level: level_1
legal_language: fi
