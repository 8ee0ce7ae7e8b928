include: ../legal_lite/legal_lite_multieurlex_l1_pl.yaml
task: legal_base_multieurlex_l1_pl
legal_for_base_models: true
