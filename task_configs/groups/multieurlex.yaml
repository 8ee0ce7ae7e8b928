include: ../templates/group.yaml
group: multieurlex
task:
  - task: multieurlex_en
  - task: multieurlex_da
  - task: multieurlex_de
  - task: multieurlex_nl
  - task: multieurlex_sv
  - task: multieurlex_bg
  - task: multieurlex_cs
  - task: multieurlex_hr
  - task: multieurlex_pl
  - task: multieurlex_sk
  - task: multieurlex_sl
  - task: multieurlex_es
  - task: multieurlex_fr
  - task: multieurlex_it
  - task: multieurlex_pt
  - task: multieurlex_ro
  - task: multieurlex_et
  - task: multieurlex_fi
  - task: multieurlex_hu
  - task: multieurlex_lt
  - task: multieurlex_lv
  - task: multieurlex_el
  - task: multieurlex_mt
aggregate_metric_list:
  - {metric: mrp, weight_by_size: false}
  - {metric: p_at_5, weight_by_size: false}
  - {metric: r_at_5, weight_by_size: false}
  - {metric: ndcg_at_5, weight_by_size: false}
  - {metric: invalid, weight_by_size: false}
  - {metric: unparsed, weight_by_size: false}
  - {metric: truncated, weight_by_size: false}
  - {metric: failed, weight_by_size: false}
  - {metric: cut, weight_by_size: false}
