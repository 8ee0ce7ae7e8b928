include: ../multieurlex/multieurlex_l1_pt.yaml
task: legal_lite_multieurlex_l1_pt
legal_keep: 50
legal_part: 14
