"""MultiEURLEX: rank the EuroVoc labels of an EU law, in 23 languages.

Read `task.py` for the prompt, the examples and the baselines, and then `scorer.py` for the score. The rest serves them:

- `source.py` names the benchmark and downloads its files.
- `labels.py` gives the labels of each level, and `wording.yaml` the words of the prompt.
- `corpus.py` reads the laws of one language.
- `reply_names.py` finds the labels in one line of a reply, and `reply_lists.py` chooses among a reply's lists.
"""
