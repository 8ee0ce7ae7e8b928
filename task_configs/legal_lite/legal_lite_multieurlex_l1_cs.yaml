include: ../multieurlex/multieurlex_l1_cs.yaml
task: legal_lite_multieurlex_l1_cs
legal_keep: 50
legal_part: 6
