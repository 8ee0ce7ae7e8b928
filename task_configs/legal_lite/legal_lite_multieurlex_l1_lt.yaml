include: ../multieurlex/multieurlex_l1_lt.yaml
task: legal_lite_multieurlex_l1_lt
legal_keep: 50
legal_part: 19
