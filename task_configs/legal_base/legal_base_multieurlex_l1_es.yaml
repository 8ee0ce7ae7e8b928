include: ../legal_lite/legal_lite_multieurlex_l1_es.yaml
task: legal_base_multieurlex_l1_es
legal_for_base_models: true
