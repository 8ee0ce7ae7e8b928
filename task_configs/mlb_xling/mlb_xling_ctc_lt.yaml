include: ../mlb/mlb_ctc_lt.yaml
task: mlb_xling_ctc_lt
legal_examples_from: ctc_ua
num_fewshot: 3
