include: ../templates/group.yaml
group: multieurlex_l2
task:
  - task: multieurlex_l2_en
  - task: multieurlex_l2_da
  - task: multieurlex_l2_de
  - task: multieurlex_l2_nl
  - task: multieurlex_l2_sv
  - task: multieurlex_l2_bg
  - task: multieurlex_l2_cs
  - task: multieurlex_l2_hr
  - task: multieurlex_l2_pl
  - task: multieurlex_l2_sk
  - task: multieurlex_l2_sl
  - task: multieurlex_l2_es
  - task: multieurlex_l2_fr
  - task: multieurlex_l2_it
  - task: multieurlex_l2_pt
  - task: multieurlex_l2_ro
  - task: multieurlex_l2_et
  - task: multieurlex_l2_fi
  - task: multieurlex_l2_hu
  - task: multieurlex_l2_lt
  - task: multieurlex_l2_lv
  - task: multieurlex_l2_el
  - task: multieurlex_l2_mt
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
