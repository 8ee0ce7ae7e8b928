include: ../multieurlex/multieurlex_l1_es.yaml
task: legal_lite_multieurlex_l1_es
legal_keep: 50
legal_part: 11
