include: ../templates/task.yaml
task: legal_sample_ranking
task_alias: legal_sample_ranking (made up)
dataset_path: lm_eval_legal/sample
legal_level: level_1
legal_language: en
legal_made_up: true
num_fewshot: 3
