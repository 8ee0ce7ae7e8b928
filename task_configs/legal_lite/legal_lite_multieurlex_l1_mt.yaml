include: ../multieurlex/multieurlex_l1_mt.yaml
task: legal_lite_multieurlex_l1_mt
legal_keep: 50
legal_part: 22
