include: ../mlb/mlb_jfc_cz.yaml
task: mlb_xling_jfc_cz
legal_examples_from: jfc_ua
num_fewshot: 3
