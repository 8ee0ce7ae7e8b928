# mlb_ctc_cz has one class and stays out.
include: ../templates/group.yaml
group: mlb_cz
task:
  - task: mlb_jfc_cz
  - task: mlb_ne_cz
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
