include: ../multieurlex/multieurlex_l1_it.yaml
task: legal_lite_multieurlex_l1_it
legal_keep: 50
legal_part: 13
