include: ../mlb/mlb_jfc_pl.yaml
task: mlb_xling_jfc_pl
legal_examples_from: jfc_ua
num_fewshot: 3
