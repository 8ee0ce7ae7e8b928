include: ../templates/task.yaml
task: legal_sample_classification
task_alias: legal_sample_classification (made up)
dataset_path: lm_eval_legal/sample
legal_cell: ccp_fr
legal_made_up: true
num_fewshot: 3
