include: ../templates/ranking.yaml
task: multieurlex_l1_hr
legal_level: level_1
legal_language: hr
