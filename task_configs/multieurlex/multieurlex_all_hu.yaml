include: ../templates/ranking.yaml
task: multieurlex_all_hu
legal_level: all_levels
legal_language: hu
