include: ../templates/group.yaml
group: multieurlex_all
task:
  - task: multieurlex_all_en
  - task: multieurlex_all_da
  - task: multieurlex_all_de
  - task: multieurlex_all_nl
  - task: multieurlex_all_sv
  - task: multieurlex_all_bg
  - task: multieurlex_all_cs
  - task: multieurlex_all_hr
  - task: multieurlex_all_pl
  - task: multieurlex_all_sk
  - task: multieurlex_all_sl
  - task: multieurlex_all_es
  - task: multieurlex_all_fr
  - task: multieurlex_all_it
  - task: multieurlex_all_pt
  - task: multieurlex_all_ro
  - task: multieurlex_all_et
  - task: multieurlex_all_fi
  - task: multieurlex_all_hu
  - task: multieurlex_all_lt
  - task: multieurlex_all_lv
  - task: multieurlex_all_el
  - task: multieurlex_all_mt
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
