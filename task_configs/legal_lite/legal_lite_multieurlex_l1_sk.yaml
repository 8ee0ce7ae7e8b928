include: ../multieurlex/multieurlex_l1_sk.yaml
task: legal_lite_multieurlex_l1_sk
legal_keep: 50
legal_part: 9
