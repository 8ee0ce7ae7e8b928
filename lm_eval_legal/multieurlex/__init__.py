"""MultiEURLEX: its documents, its labels and the wording of its prompts."""
