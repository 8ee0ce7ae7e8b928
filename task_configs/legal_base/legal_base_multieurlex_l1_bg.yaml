include: ../legal_lite/legal_lite_multieurlex_l1_bg.yaml
task: legal_base_multieurlex_l1_bg
legal_for_base_models: true
