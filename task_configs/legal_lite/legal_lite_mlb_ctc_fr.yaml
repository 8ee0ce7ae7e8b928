include: ../mlb/mlb_ctc_fr.yaml
task: legal_lite_mlb_ctc_fr
legal_keep: 70
