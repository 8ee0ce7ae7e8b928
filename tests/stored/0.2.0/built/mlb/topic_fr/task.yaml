task: mlb_topic_fr
dataset_path: lm-eval-legal/built
legal_cell: topic_fr
legal_instruction: Read the court decision below and choose the label that fits it.
class: !function lm_eval_legal.harness.task.LegalTask
output_type: generate_until
generation_kwargs: {until: [], do_sample: false, temperature: 0.0}
metric_list:
  - {metric: acc, aggregation: mean, higher_is_better: true}
  - metric: macro_f1
    aggregation: !function lm_eval_legal.scoring.metrics.macro_f1
    higher_is_better: true
  - {metric: unparsed, aggregation: mean, higher_is_better: false}
  - {metric: cut, aggregation: mean, higher_is_better: false}
