# mlb_xling_ctc_cz has one class and stays out.
include: ../templates/group.yaml
group: mlb_xling
task:
  - task: mlb_xling_ctc_fr
  - task: mlb_xling_ctc_nl
  - task: mlb_xling_ctc_pl
  - task: mlb_xling_ctc_lt
  - task: mlb_xling_jfc_fr
  - task: mlb_xling_jfc_nl
  - task: mlb_xling_jfc_pl
  - task: mlb_xling_jfc_cz
  - task: mlb_xling_cop_fr
aggregate_metric_list:
  - {metric: acc, weight_by_size: false}
  - {metric: macro_f1, weight_by_size: false}
  - {metric: unparsed, weight_by_size: false}
  - {metric: truncated, weight_by_size: false}
  - {metric: failed, weight_by_size: false}
  - {metric: cut, weight_by_size: false}
