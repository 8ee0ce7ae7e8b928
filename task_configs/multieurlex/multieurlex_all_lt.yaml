include: ../templates/ranking.yaml
task: multieurlex_all_lt
legal_level: all_levels
legal_language: lt
