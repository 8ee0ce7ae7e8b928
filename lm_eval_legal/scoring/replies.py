"""The clean-up that every reply gets first: reasoning, special tokens, run-on text and markup."""

import html
import re
from dataclasses import dataclass

from lm_eval_legal.scoring.reasoning import split_reasoning
from lm_eval_legal.text import fold

# Far above any answer. What follows is not read, which bounds the time a runaway reply takes.
MAX_ANSWER_CHARS = 20_000

# A second line that names a label or corrects the first has done so within these many words.
_WORDS_OF_A_CLAIM = 4

# They stand around a document in a prompt. They are tags, because a heading in words could be a label.
TEXT_START, TEXT_END = "<text>", "</text>"

# The special tokens of common models. A document must not spell one, and a reply is read without them.
SPECIAL_TOKEN = re.compile(
    r"""(?x: <[|｜][^<>\s]{1,40}[|｜]>        # <|im_end|>
           | <\|\w{1,20}> | <\w{1,20}\|>      # <|turn>, <turn|>
           | </s> | <(?:start|end)_of_turn> | <seed:[be]os> | \[/?INST\]
    )"""
)
_NOISE = re.compile(
    rf"""<\|(?:open|close)\|>\w+<\|sep\|>  # <|open|>response<|sep|>
      | {SPECIAL_TOKEN.pattern}
      | </?(?!sup>)\w{{1,20}}>             # <b>, <answer>; a superscript belongs to a citation
      | ```(?:json|text|plaintext|markdown|python|yaml|html)?
      | \\(?:boxed|text|textbf)(?=\{{)     # \boxed{{trade}}
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ITEM_TAG = re.compile(r"<(?:li|item|label)>", re.IGNORECASE)
_LINE_BREAK = re.compile(r"<br ?/?>|</(?:p|li|item|label)>", re.IGNORECASE)
# Only with its semicolon, since `&para 2` in a citation is none.
_ENTITY = re.compile(r"&#?\w{1,8};")


def final_answer(reply: str) -> str:
    """Gives the part of a reply that is read. It is empty if the reply never finished its reasoning."""
    answer = split_reasoning(reply).answer[:MAX_ANSWER_CHARS]
    answer = answer.partition(TEXT_START)[0].partition(TEXT_END)[0]
    answer = _ITEM_TAG.sub("\n- ", _LINE_BREAK.sub("\n", answer))
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), _NOISE.sub("", answer)).strip("\n")


def opening_of(reply: str) -> str:
    """Gives the first lines of a reply, in which its answer begins if it has no more than a lead-in before it."""
    return "\n".join([line for line in final_answer(reply).splitlines() if line.strip()][:3])


@dataclass(frozen=True)
class GivenLabel:
    """Tells a reply that has a label alone on its first line, and has gone on to something else."""

    folded_labels: frozenset[str]

    def __call__(self, reply: str) -> bool:
        first, _, rest = reply.lstrip().partition("\n")
        # The last word may be unfinished.
        words = fold(rest).split()[:-1]
        if len(words) < _WORDS_OF_A_CLAIM or fold(first) not in self.folded_labels:
            return False
        # A second label, a question and a colon all may take the first one back.
        starts = {label.partition(" ")[0] for label in self.folded_labels - {fold(first)}}
        return starts.isdisjoint(words) and "?" not in first and not rest.rstrip().endswith(":")
