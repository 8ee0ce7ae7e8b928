include: ../legal_lite/legal_lite_multieurlex_l1_cs.yaml
task: legal_base_multieurlex_l1_cs
legal_for_base_models: true
