# mlb_ctc_cz has one class and stays out.
include: ../templates/group.yaml
group: mlb_ctc
task:
  - task: mlb_ctc_ua
  - task: mlb_ctc_fr
  - task: mlb_ctc_nl
  - task: mlb_ctc_pl
  - task: mlb_ctc_lt
aggregate_metric_list:
  - {metric: acc, weight_by_size: false}
  - {metric: macro_f1, weight_by_size: false}
  - {metric: acc_harmonised, weight_by_size: false}
  - {metric: unparsed, weight_by_size: false}
  - {metric: truncated, weight_by_size: false}
  - {metric: failed, weight_by_size: false}
  - {metric: cut, weight_by_size: false}
