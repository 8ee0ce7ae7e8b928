include: ../templates/group.yaml
group: mlb_lt
task:
  - task: mlb_ctc_lt
  - task: mlb_ccp_lt
aggregate_metric_list:
  - {metric: acc, weight_by_size: false}
  - {metric: macro_f1, weight_by_size: false}
  - {metric: acc_harmonised, weight_by_size: false}
  - {metric: unparsed, weight_by_size: false}
  - {metric: truncated, weight_by_size: false}
  - {metric: failed, weight_by_size: false}
  - {metric: cut, weight_by_size: false}
