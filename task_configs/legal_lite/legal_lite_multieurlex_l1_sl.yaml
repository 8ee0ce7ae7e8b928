include: ../multieurlex/multieurlex_l1_sl.yaml
task: legal_lite_multieurlex_l1_sl
legal_keep: 50
legal_part: 10
