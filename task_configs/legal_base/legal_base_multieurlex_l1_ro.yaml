include: ../legal_lite/legal_lite_multieurlex_l1_ro.yaml
task: legal_base_multieurlex_l1_ro
legal_for_base_models: true
