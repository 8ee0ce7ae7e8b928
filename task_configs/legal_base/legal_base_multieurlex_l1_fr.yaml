include: ../legal_lite/legal_lite_multieurlex_l1_fr.yaml
task: legal_base_multieurlex_l1_fr
legal_for_base_models: true
