include: ../multieurlex/multieurlex_l1_fr.yaml
task: legal_lite_multieurlex_l1_fr
legal_keep: 50
legal_part: 12
