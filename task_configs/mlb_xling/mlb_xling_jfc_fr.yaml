include: ../mlb/mlb_jfc_fr.yaml
task: mlb_xling_jfc_fr
legal_examples_from: jfc_ua
num_fewshot: 3
