include: ../mlb/mlb_ctc_pl.yaml
task: mlb_xling_ctc_pl
legal_examples_from: ctc_ua
num_fewshot: 3
