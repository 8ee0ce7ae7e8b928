include: ../multieurlex/multieurlex_l1_nl.yaml
task: legal_lite_multieurlex_l1_nl
legal_keep: 50
legal_part: 3
