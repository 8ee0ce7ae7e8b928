include: ../legal_lite/legal_lite_multieurlex_l1_da.yaml
task: legal_base_multieurlex_l1_da
legal_for_base_models: true
