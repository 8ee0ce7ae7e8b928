include: ../multieurlex/multieurlex_l1_fi.yaml
task: legal_lite_multieurlex_l1_fi
legal_keep: 50
legal_part: 17
