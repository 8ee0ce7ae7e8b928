"""Reply parsing and metrics: pure functions of strings and sets."""
