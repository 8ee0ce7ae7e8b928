include: ../mlb/mlb_ctc_fr.yaml
task: mlb_xling_ctc_fr
legal_examples_from: ctc_ua
num_fewshot: 3
