include: ../templates/group.yaml
group: mlb_ua
task:
  - task: mlb_ctc_ua
  - task: mlb_jfc_ua
  - task: mlb_cop_ua
  - task: mlb_ne_ua
  - task: mlb_ccp_ua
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
