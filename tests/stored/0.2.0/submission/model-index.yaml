model-index:
- name: scripted
  results:
  - task:
      type: text-generation
    dataset:
      name: legal_sample_classification
      type: lm-eval-legal/unofficial-data
      config: legal_sample_classification
      split: test
    metrics:
    - type: acc
      value: 50.0
      name: 'acc, % (3-shot, plain; NONSTANDARD: legal_sample_classification: it is
        incomplete: 2/6 documents were scored; legal_sample_classification: its data
        is not the official download (made-up sample))'
      args:
        num_few_shot: 3
  - task:
      type: text-generation
    dataset:
      name: legal_sample_extraction
      type: lm-eval-legal/unofficial-data
      config: legal_sample_extraction
      split: test
    metrics:
    - type: f1
      value: 100.0
      name: 'f1, % (3-shot, plain; NONSTANDARD: legal_sample_extraction: it is incomplete:
        2/4 documents were scored; legal_sample_extraction: its data is not the official
        download (made-up sample))'
      args:
        num_few_shot: 3
  - task:
      type: text-generation
    dataset:
      name: legal_sample_ranking
      type: lm-eval-legal/unofficial-data
      config: legal_sample_ranking
      split: test
    metrics:
    - type: mrp
      value: 50.0
      name: 'mrp, % (3-shot, plain; NONSTANDARD: legal_sample_ranking: it is incomplete:
        2/6 documents were scored; legal_sample_ranking: its data is not the official
        download (made-up sample))'
      args:
        num_few_shot: 3
