include: ../multieurlex/multieurlex_l1_lv.yaml
task: legal_lite_multieurlex_l1_lv
legal_keep: 50
legal_part: 20
