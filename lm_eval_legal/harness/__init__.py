"""How the pack meets lm_eval."""
