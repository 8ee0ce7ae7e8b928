# Bits per byte of the gold answer on legal_lite's documents. Lower is better.
include: ../templates/group.yaml
group: legal_base
task:
  - task: legal_base_multieurlex_l1_en
  - task: legal_base_multieurlex_l1_da
  - task: legal_base_multieurlex_l1_de
  - task: legal_base_multieurlex_l1_nl
  - task: legal_base_multieurlex_l1_sv
  - task: legal_base_multieurlex_l1_bg
  - task: legal_base_multieurlex_l1_cs
  - task: legal_base_multieurlex_l1_hr
  - task: legal_base_multieurlex_l1_pl
  - task: legal_base_multieurlex_l1_sk
  - task: legal_base_multieurlex_l1_sl
  - task: legal_base_multieurlex_l1_es
  - task: legal_base_multieurlex_l1_fr
  - task: legal_base_multieurlex_l1_it
  - task: legal_base_multieurlex_l1_pt
  - task: legal_base_multieurlex_l1_ro
  - task: legal_base_multieurlex_l1_et
  - task: legal_base_multieurlex_l1_fi
  - task: legal_base_multieurlex_l1_hu
  - task: legal_base_multieurlex_l1_lt
  - task: legal_base_multieurlex_l1_lv
  - task: legal_base_multieurlex_l1_el
  - task: legal_base_multieurlex_l1_mt
  - task: legal_base_mlb_ctc_ua
  - task: legal_base_mlb_ctc_fr
  - task: legal_base_mlb_ctc_nl
  - task: legal_base_mlb_ctc_pl
  - task: legal_base_mlb_ctc_lt
  - task: legal_base_mlb_jfc_ua
  - task: legal_base_mlb_jfc_fr
  - task: legal_base_mlb_jfc_nl
  - task: legal_base_mlb_jfc_pl
  - task: legal_base_mlb_jfc_cz
  - task: legal_base_mlb_cop_ua
  - task: legal_base_mlb_cop_fr
  - task: legal_base_mlb_ne_ua
  - task: legal_base_mlb_ne_pl
  - task: legal_base_mlb_ne_cz
  - task: legal_base_mlb_ccp_ua
  - task: legal_base_mlb_ccp_fr
  - task: legal_base_mlb_ccp_nl
  - task: legal_base_mlb_ccp_lt
aggregate_metric_list:
  - {metric: bpb, weight_by_size: false}
