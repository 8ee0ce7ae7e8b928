include: ../legal_lite/legal_lite_multieurlex_l1_pt.yaml
task: legal_base_multieurlex_l1_pt
legal_for_base_models: true
