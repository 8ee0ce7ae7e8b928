include: ../templates/ranking.yaml
task: multieurlex_el
legal_level: level_3
legal_language: el
