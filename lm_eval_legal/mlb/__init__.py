"""Multi-Legal-Bench: its cells, where their rows come from, and what each registry means by a label."""
