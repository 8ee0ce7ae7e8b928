include: ../multieurlex/multieurlex_l1_sv.yaml
task: legal_lite_multieurlex_l1_sv
legal_keep: 50
legal_part: 4
