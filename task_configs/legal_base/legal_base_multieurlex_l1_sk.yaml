include: ../legal_lite/legal_lite_multieurlex_l1_sk.yaml
task: legal_base_multieurlex_l1_sk
legal_for_base_models: true
