# No max_gen_toks and no stop strings: the pack sets them per task and model, unless the user does.
class: !function lm_eval_legal.harness.task.LegalTask
output_type: generate_until
generation_kwargs: {until: [], do_sample: false, temperature: 0.0}
