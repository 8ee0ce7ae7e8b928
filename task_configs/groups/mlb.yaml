# mlb_ctc_cz has one class and stays out.
include: ../templates/group.yaml
group: mlb
task:
  - task: mlb_ctc_ua
  - task: mlb_ctc_fr
  - task: mlb_ctc_nl
  - task: mlb_ctc_pl
  - task: mlb_ctc_lt
  - task: mlb_jfc_ua
  - task: mlb_jfc_fr
  - task: mlb_jfc_nl
  - task: mlb_jfc_pl
  - task: mlb_jfc_cz
  - task: mlb_cop_ua
  - task: mlb_cop_fr
  - task: mlb_ne_ua
  - task: mlb_ne_pl
  - task: mlb_ne_cz
  - task: mlb_ccp_ua
  - task: mlb_ccp_fr
  - task: mlb_ccp_nl
  - task: mlb_ccp_lt
aggregate_metric_list:
  - {metric: acc, weight_by_size: false}
  - {metric: macro_f1, weight_by_size: false}
  - {metric: f1, weight_by_size: false}
  - {metric: precision, weight_by_size: false}
  - {metric: recall, weight_by_size: false}
  - {metric: f1_exact, weight_by_size: false}
  - {metric: unparsed, weight_by_size: false}
  - {metric: truncated, weight_by_size: false}
  - {metric: failed, weight_by_size: false}
  - {metric: cut, weight_by_size: false}
