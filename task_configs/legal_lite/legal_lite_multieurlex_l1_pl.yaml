include: ../multieurlex/multieurlex_l1_pl.yaml
task: legal_lite_multieurlex_l1_pl
legal_keep: 50
legal_part: 8
