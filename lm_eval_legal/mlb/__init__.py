"""Multi-Legal-Bench: five problems on court decisions from six countries. A problem in one country is a cell.

Read `task.py` for what all cells share, and then one of the two kinds of task:

- `classification.py` asks for a class and scores it. `class_sentences.py` reads a reply in prose.
- `extraction.py` asks for the cited norms and scores them.

The rest serves them. `source.py` names the benchmark and finds a cell on the Hub, with `hub_layout.py`. `rows.py` and
`citations.py` turn rows into documents. `registries.py` reads the files in `countries`.
"""
