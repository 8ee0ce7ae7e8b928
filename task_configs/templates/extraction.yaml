include: task.yaml
dataset_path: overthelex/multi-legal-bench
metric_list:
  - {metric: f1, aggregation: mean, higher_is_better: true}
  - {metric: precision, aggregation: mean, higher_is_better: true}
  - {metric: recall, aggregation: mean, higher_is_better: true}
  - {metric: f1_exact, aggregation: mean, higher_is_better: true}
  - {metric: unparsed, aggregation: mean, higher_is_better: false}
  - {metric: truncated, aggregation: mean, higher_is_better: false}
  - {metric: failed, aggregation: mean, higher_is_better: false}
  - {metric: cut, aggregation: mean, higher_is_better: false}
