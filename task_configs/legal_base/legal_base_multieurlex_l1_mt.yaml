include: ../legal_lite/legal_lite_multieurlex_l1_mt.yaml
task: legal_base_multieurlex_l1_mt
legal_for_base_models: true
