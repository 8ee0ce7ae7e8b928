include: ../templates/task.yaml
task: multieurlex_l2_fi
legal_level: level_2
legal_language: fi
