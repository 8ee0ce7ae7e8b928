include: ../templates/group.yaml
group: multieurlex_l1
task:
  - task: multieurlex_l1_en
  - task: multieurlex_l1_da
  - task: multieurlex_l1_de
  - task: multieurlex_l1_nl
  - task: multieurlex_l1_sv
  - task: multieurlex_l1_bg
  - task: multieurlex_l1_cs
  - task: multieurlex_l1_hr
  - task: multieurlex_l1_pl
  - task: multieurlex_l1_sk
  - task: multieurlex_l1_sl
  - task: multieurlex_l1_es
  - task: multieurlex_l1_fr
  - task: multieurlex_l1_it
  - task: multieurlex_l1_pt
  - task: multieurlex_l1_ro
  - task: multieurlex_l1_et
  - task: multieurlex_l1_fi
  - task: multieurlex_l1_hu
  - task: multieurlex_l1_lt
  - task: multieurlex_l1_lv
  - task: multieurlex_l1_el
  - task: multieurlex_l1_mt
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
