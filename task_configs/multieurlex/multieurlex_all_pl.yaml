include: ../templates/ranking.yaml
task: multieurlex_all_pl
legal_level: all_levels
legal_language: pl
