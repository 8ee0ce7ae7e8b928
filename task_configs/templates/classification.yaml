include: task.yaml
dataset_path: overthelex/multi-legal-bench
metric_list:
  - {metric: acc, aggregation: mean, higher_is_better: true}
  - metric: macro_f1
    aggregation: !function lm_eval_legal.scoring.metrics.macro_f1
    higher_is_better: true
  - {metric: unparsed, aggregation: mean, higher_is_better: false}
  - {metric: truncated, aggregation: mean, higher_is_better: false}
  - {metric: failed, aggregation: mean, higher_is_better: false}
  - {metric: cut, aggregation: mean, higher_is_better: false}
