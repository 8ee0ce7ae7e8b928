include: ../templates/group.yaml
group: mlb_cop
task:
  - task: mlb_cop_ua
  - task: mlb_cop_fr
aggregate_metric_list:
  - {metric: acc, weight_by_size: false}
  - {metric: macro_f1, weight_by_size: false}
  - {metric: unparsed, weight_by_size: false}
  - {metric: truncated, weight_by_size: false}
  - {metric: failed, weight_by_size: false}
  - {metric: cut, weight_by_size: false}
