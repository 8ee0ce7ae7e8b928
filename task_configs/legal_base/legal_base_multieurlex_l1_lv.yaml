include: ../legal_lite/legal_lite_multieurlex_l1_lv.yaml
task: legal_base_multieurlex_l1_lv
legal_for_base_models: true
