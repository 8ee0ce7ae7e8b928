include: ../multieurlex/multieurlex_l1_en.yaml
task: legal_lite_multieurlex_l1_en
legal_keep: 50
legal_part: 0
