include: ../legal_lite/legal_lite_multieurlex_l1_fi.yaml
task: legal_base_multieurlex_l1_fi
legal_for_base_models: true
