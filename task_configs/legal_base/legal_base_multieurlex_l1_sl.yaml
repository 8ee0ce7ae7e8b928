include: ../legal_lite/legal_lite_multieurlex_l1_sl.yaml
task: legal_base_multieurlex_l1_sl
legal_for_base_models: true
