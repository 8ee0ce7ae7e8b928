include: ../mlb/mlb_jfc_nl.yaml
task: mlb_xling_jfc_nl
legal_examples_from: jfc_ua
num_fewshot: 3
