include: ../legal_lite/legal_lite_multieurlex_l1_nl.yaml
task: legal_base_multieurlex_l1_nl
legal_for_base_models: true
