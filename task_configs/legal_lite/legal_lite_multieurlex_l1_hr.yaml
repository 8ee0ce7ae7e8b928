include: ../multieurlex/multieurlex_l1_hr.yaml
task: legal_lite_multieurlex_l1_hr
legal_keep: 50
legal_part: 7
