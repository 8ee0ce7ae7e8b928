include: ../legal_lite/legal_lite_multieurlex_l1_lt.yaml
task: legal_base_multieurlex_l1_lt
legal_for_base_models: true
