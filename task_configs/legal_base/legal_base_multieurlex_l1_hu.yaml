include: ../legal_lite/legal_lite_multieurlex_l1_hu.yaml
task: legal_base_multieurlex_l1_hu
legal_for_base_models: true
