include: ../multieurlex/multieurlex_l1_bg.yaml
task: legal_lite_multieurlex_l1_bg
legal_keep: 50
legal_part: 5
