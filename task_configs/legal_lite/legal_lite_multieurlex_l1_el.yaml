include: ../multieurlex/multieurlex_l1_el.yaml
task: legal_lite_multieurlex_l1_el
legal_keep: 50
legal_part: 21
