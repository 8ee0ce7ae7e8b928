# Published scores in percent. All come from other prompts, parsers or models than the pack's.
# A figure is of the task's headline metric, unless `metric` names another. A pair is the lowest and highest of several models.
- source: Chalkidis et al. 2021, quoted second-hand
  scores:
    multieurlex_en: {fine-tuned BERT: 67.7, fine-tuned XLM-R: 67.4}
- source: recomputed from the predictions of Ioannou et al. 2025; first 200 documents
  scores:
    multieurlex_en: {label frequency: 16.8, "Gemini, 0-shot": 17.86}
    multieurlex_el: {label frequency: 16.8, "Gemini, 0-shot": 17.23}
    multieurlex_bg: {label frequency: 16.8, "Gemini, 0-shot": 16.07}
    multieurlex_mt: {label frequency: 16.8, "Gemini, 0-shot": 17.34}
    multieurlex_fr: {label frequency: 16.8, "Gemini, 0-shot": 18.33}
    multieurlex_sv: {label frequency: 16.8, "Gemini, 0-shot": 19.12}
- source: Ovcharov 2026, tables 5 and 6
  scores:
    mlb_ctc_ua: {"7 frontier models, 0-shot": [96.4, 97.4], "7 frontier models, 3-shot": [97.2, 98]}
    mlb_jfc_ua: {"7 frontier models, 0-shot": [74.1, 84], "7 frontier models, 3-shot": [76.5, 92.6]}
    mlb_cop_ua: {"7 frontier models, 0-shot": [48.4, 62.3], "7 frontier models, 3-shot": [47.4, 59.9]}
    mlb_ne_ua: {"7 frontier models, 0-shot": [33.9, 38.3], "7 frontier models, 3-shot": [35.8, 39.1]}
    mlb_ccp_ua: {"7 frontier models, 0-shot": [43.9, 51.1], "7 frontier models, 3-shot": [49.1, 55.5]}
    mlb_ctc_fr: {"7 frontier models, 0-shot": [99, 99.9], "7 frontier models, 3-shot": [99.6, 100]}
    mlb_jfc_fr: {"7 frontier models, 0-shot": [54.3, 77.3], "7 frontier models, 3-shot": [65.2, 78.4]}
    mlb_cop_fr: {"7 frontier models, 0-shot": [30.4, 41.1], "7 frontier models, 3-shot": [33.8, 41.7]}
    mlb_ccp_fr: {"7 frontier models, 0-shot": [51.7, 61.9], "7 frontier models, 3-shot": [52.4, 61.1]}
    mlb_ctc_nl: {"7 frontier models, 0-shot": [82.1, 97.2], "7 frontier models, 3-shot": [93.4, 98.9]}
    mlb_jfc_nl: {"7 frontier models, 0-shot": [99.4, 100], "7 frontier models, 3-shot": [92.4, 100]}
    mlb_ccp_nl: {"7 frontier models, 0-shot": [28.7, 65], "7 frontier models, 3-shot": [37.6, 77]}
    mlb_jfc_pl: {"7 frontier models, 0-shot": [97.7, 100], "7 frontier models, 3-shot": [96.4, 100]}
    mlb_ctc_cz: {"7 frontier models, 0-shot": 100, "7 frontier models, 3-shot": 100}
    mlb_jfc_cz: {"7 frontier models, 0-shot": [0.4, 74.7], "7 frontier models, 3-shot": [14.6, 83.3]}
    mlb_ctc_lt: {"7 frontier models, 0-shot": [74.6, 100], "7 frontier models, 3-shot": [97.6, 100]}
    mlb_ccp_lt: {"7 frontier models, 0-shot": [2.3, 56.9], "7 frontier models, 3-shot": [7.6, 26]}
- source: Ovcharov 2026, table 6; exact strings
  metric: f1_exact
  scores:
    mlb_ne_pl: {"7 frontier models, 0-shot": [3.7, 4.4], "7 frontier models, 3-shot": [3.7, 4.9]}
    mlb_ne_cz: {"7 frontier models, 0-shot": [0.2, 0.7], "7 frontier models, 3-shot": [11.6, 34.6]}
- source: Ovcharov 2026, tables 5 to 7, with common and ordinary as two classes
  scores:
    mlb_ctc_pl: {"7 frontier models, 0-shot": [52.4, 60], "7 frontier models, 3-shot": [45.3, 68.5]}
    mlb_xling_ctc_pl: {mean of 7 frontier models: 40.2}
- source: Ovcharov 2026, table 7
  scores:
    mlb_xling_jfc_pl: {mean of 7 frontier models: 92.5}
    mlb_xling_ctc_cz: {mean of 7 frontier models: 100}
    mlb_xling_jfc_cz: {mean of 7 frontier models: 48.6}
    mlb_xling_ctc_lt: {mean of 7 frontier models: 94.7}
    mlb_xling_ctc_fr: {mean of 7 frontier models: 97.7}
    mlb_xling_jfc_fr: {mean of 7 frontier models: 63.3}
    mlb_xling_ctc_nl: {mean of 7 frontier models: 91.9}
    mlb_xling_jfc_nl: {mean of 7 frontier models: 99.9}
