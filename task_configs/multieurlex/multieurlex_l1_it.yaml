include: ../templates/ranking.yaml
task: multieurlex_l1_it
legal_level: level_1
legal_language: it
