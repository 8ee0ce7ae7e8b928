include: ../legal_lite/legal_lite_multieurlex_l1_el.yaml
task: legal_base_multieurlex_l1_el
legal_for_base_models: true
