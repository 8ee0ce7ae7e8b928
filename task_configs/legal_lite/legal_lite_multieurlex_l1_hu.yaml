include: ../multieurlex/multieurlex_l1_hu.yaml
task: legal_lite_multieurlex_l1_hu
legal_keep: 50
legal_part: 18
