include: ../legal_lite/legal_lite_multieurlex_l1_sv.yaml
task: legal_base_multieurlex_l1_sv
legal_for_base_models: true
