include: ../multieurlex/multieurlex_l1_de.yaml
task: legal_lite_multieurlex_l1_de
legal_keep: 50
legal_part: 2
