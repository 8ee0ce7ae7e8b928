include: ../templates/ranking.yaml
task: multieurlex_all_lv
legal_level: all_levels
legal_language: lv
