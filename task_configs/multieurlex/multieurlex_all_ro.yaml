include: ../templates/ranking.yaml
task: multieurlex_all_ro
legal_level: all_levels
legal_language: ro
