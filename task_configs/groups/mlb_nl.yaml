include: ../templates/group.yaml
group: mlb_nl
task:
  - task: mlb_ctc_nl
  - task: mlb_jfc_nl
  - task: mlb_ccp_nl
aggregate_metric_list:
  - {metric: acc, weight_by_size: false}
  - {metric: macro_f1, weight_by_size: false}
  - {metric: unparsed, weight_by_size: false}
  - {metric: truncated, weight_by_size: false}
  - {metric: failed, weight_by_size: false}
  - {metric: cut, weight_by_size: false}
