"""Trains MultiEURLEX classifiers, and loads them again. Needs the `train` extra."""
