include: ../templates/ranking.yaml
task: multieurlex_all_nl
legal_level: all_levels
legal_language: nl
