include: ../mlb/mlb_ctc_nl.yaml
task: mlb_xling_ctc_nl
legal_examples_from: ctc_ua
num_fewshot: 3
