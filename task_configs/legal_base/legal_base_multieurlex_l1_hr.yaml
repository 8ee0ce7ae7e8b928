include: ../legal_lite/legal_lite_multieurlex_l1_hr.yaml
task: legal_base_multieurlex_l1_hr
legal_for_base_models: true
