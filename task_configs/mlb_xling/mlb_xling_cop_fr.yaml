include: ../mlb/mlb_cop_fr.yaml
task: mlb_xling_cop_fr
legal_examples_from: cop_ua
num_fewshot: 3
