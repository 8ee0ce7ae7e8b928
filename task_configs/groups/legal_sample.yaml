# Made-up documents that check an installation. A mean over them would say nothing.
include: ../templates/group.yaml
group: legal_sample
task:
  - task: legal_sample_ranking
  - task: legal_sample_classification
  - task: legal_sample_extraction
