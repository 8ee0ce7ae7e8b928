# The class sets the metrics, the length of a reply and the stop strings, unless the user does.
class: !function lm_eval_legal.harness.task.LegalTask
output_type: generate_until
generation_kwargs: {until: [], do_sample: false, temperature: 0.0}
