- dataset:
    id: lm-eval-legal/unofficial-data
    task_id: legal_sample_classification
  value: 50.0
  date: '2027-01-02T16:47:08Z'
  notes: 'acc in percent; 3-shot, plain; NONSTANDARD: legal_sample_classification:
    it is incomplete: 2/6 documents were scored; legal_sample_classification: its
    data is not the official download (made-up sample)'
- dataset:
    id: lm-eval-legal/unofficial-data
    task_id: legal_sample_extraction
  value: 100.0
  date: '2027-01-02T16:47:08Z'
  notes: 'f1 in percent; 3-shot, plain; NONSTANDARD: legal_sample_extraction: it is
    incomplete: 2/4 documents were scored; legal_sample_extraction: its data is not
    the official download (made-up sample)'
- dataset:
    id: lm-eval-legal/unofficial-data
    task_id: legal_sample_ranking
  value: 50.0
  date: '2027-01-02T16:47:08Z'
  notes: 'mrp in percent; 3-shot, plain; NONSTANDARD: legal_sample_ranking: it is
    incomplete: 2/6 documents were scored; legal_sample_ranking: its data is not the
    official download (made-up sample)'
