include: ../legal_lite/legal_lite_multieurlex_l1_it.yaml
task: legal_base_multieurlex_l1_it
legal_for_base_models: true
