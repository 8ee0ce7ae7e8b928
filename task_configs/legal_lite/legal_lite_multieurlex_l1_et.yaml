include: ../multieurlex/multieurlex_l1_et.yaml
task: legal_lite_multieurlex_l1_et
legal_keep: 50
legal_part: 16
