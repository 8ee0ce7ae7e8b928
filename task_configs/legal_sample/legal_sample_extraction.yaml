include: ../templates/task.yaml
task: legal_sample_extraction
task_alias: legal_sample_extraction (made up)
dataset_path: lm_eval_legal/sample
legal_cell: ne_pl
legal_made_up: true
num_fewshot: 3
