include: ../templates/group.yaml
group: mlb_ne
task:
  - task: mlb_ne_ua
  - task: mlb_ne_pl
  - task: mlb_ne_cz
aggregate_metric_list:
  - {metric: f1, weight_by_size: false}
  - {metric: precision, weight_by_size: false}
  - {metric: recall, weight_by_size: false}
  - {metric: f1_exact, weight_by_size: false}
  - {metric: unparsed, weight_by_size: false}
  - {metric: truncated, weight_by_size: false}
  - {metric: failed, weight_by_size: false}
  - {metric: cut, weight_by_size: false}
