include: ../legal_lite/legal_lite_mlb_ctc_fr.yaml
task: legal_base_mlb_ctc_fr
legal_for_base_models: true
