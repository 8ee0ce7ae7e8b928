include: ../multieurlex/multieurlex_l1_ro.yaml
task: legal_lite_multieurlex_l1_ro
legal_keep: 50
legal_part: 15
