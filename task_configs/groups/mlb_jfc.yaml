include: ../templates/group.yaml
group: mlb_jfc
task:
  - task: mlb_jfc_ua
  - task: mlb_jfc_fr
  - task: mlb_jfc_nl
  - task: mlb_jfc_pl
  - task: mlb_jfc_cz
aggregate_metric_list:
  - {metric: acc, weight_by_size: false}
  - {metric: macro_f1, weight_by_size: false}
  - {metric: unparsed, weight_by_size: false}
  - {metric: truncated, weight_by_size: false}
  - {metric: failed, weight_by_size: false}
  - {metric: cut, weight_by_size: false}
