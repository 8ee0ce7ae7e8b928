include: ../mlb/mlb_ctc_cz.yaml
task: mlb_xling_ctc_cz
legal_examples_from: ctc_ua
num_fewshot: 3
