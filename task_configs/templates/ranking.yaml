include: task.yaml
dataset_path: coastalcph/multi_eurlex
metric_list:
  - {metric: mrp, aggregation: mean, higher_is_better: true}
  - {metric: p_at_5, aggregation: mean, higher_is_better: true}
  - {metric: r_at_5, aggregation: mean, higher_is_better: true}
  - {metric: ndcg_at_5, aggregation: mean, higher_is_better: true}
  - {metric: invalid, aggregation: mean, higher_is_better: false}
  - {metric: unparsed, aggregation: mean, higher_is_better: false}
  - {metric: truncated, aggregation: mean, higher_is_better: false}
  - {metric: failed, aggregation: mean, higher_is_better: false}
  - {metric: cut, aggregation: mean, higher_is_better: false}
