"""For `accelerate launch -m lm_eval_legal.cli`."""

from lm_eval_legal.cli import main

if __name__ == "__main__":
    main()
