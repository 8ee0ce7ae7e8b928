include: ../legal_lite/legal_lite_multieurlex_l1_en.yaml
task: legal_base_multieurlex_l1_en
legal_for_base_models: true
