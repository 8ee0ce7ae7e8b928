include: ../legal_lite/legal_lite_multieurlex_l1_de.yaml
task: legal_base_multieurlex_l1_de
legal_for_base_models: true
