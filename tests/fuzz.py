"""Fuzzes the reply and citation parsers. Needs atheris, and takes libFuzzer's options."""

import sys

import atheris

with atheris.instrument_imports(include=["lm_eval_legal"]):
    from scoring.test_any_reply import PIECES, check

WORDS = [*PIECES, "odst. 2", " Sb.", "ч. 2 ", "ustawy z dnia 1 maja 2004 r.", "«", "»", "Закону України "]
WORDS += [" i ", " až ", "(1)", "| ", "---", "\n- ", "Answer: ", "**", " w zw. z "]


def one_input(data):
    """A high byte stands for a word, so that the fuzzer reaches the grammar."""
    check("".join(WORDS[byte - 128] if 128 <= byte < 128 + len(WORDS) else chr(byte) for byte in data))


atheris.Setup(sys.argv, one_input)
atheris.Fuzz()
