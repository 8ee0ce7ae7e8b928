"""The tools beside an evaluation: `build`, `inspect` and `train`."""
