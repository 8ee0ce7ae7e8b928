include: ../mlb/mlb_ctc_nl.yaml
task: legal_lite_mlb_ctc_nl
legal_keep: 70
