include: ../multieurlex/multieurlex_l1_da.yaml
task: legal_lite_multieurlex_l1_da
legal_keep: 50
legal_part: 1
