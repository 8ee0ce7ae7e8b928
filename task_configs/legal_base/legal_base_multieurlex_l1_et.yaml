include: ../legal_lite/legal_lite_multieurlex_l1_et.yaml
task: legal_base_multieurlex_l1_et
legal_for_base_models: true
