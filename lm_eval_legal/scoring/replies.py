"""The clean-up that every reply gets first: reasoning, special tokens, run-on text and markup."""

import html
import re

from lm_eval_legal.protocol.prompts import TEXT_END, TEXT_START
from lm_eval_legal.scoring.reasoning import split_reasoning

# Far above any answer. What follows is not read, which bounds the time a runaway reply takes.
MAX_ANSWER_CHARS = 20_000

_NOISE = re.compile(
    r"""<\|(?:open|close)\|>\w+<\|sep\|>   # <|open|>response<|sep|>
      | <[|｜][^<>\n]{1,40}>               # <|im_end|>
      | <\w{1,20}\|> | \[/?INST\]          # <turn|>, [/INST]
      | </?(?!sup>)\w{1,20}>               # </s>, <b>, <answer>; a superscript belongs to a citation
      | ```(?:json|text|plaintext|markdown|python|yaml|html)?
      | \\(?:boxed|text|textbf)(?=\{)      # \boxed{trade}
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ITEM_TAG = re.compile(r"<(?:li|item|label)>", re.IGNORECASE)
_LINE_BREAK = re.compile(r"<br ?/?>|</(?:p|li|item|label)>", re.IGNORECASE)
# Only with its semicolon, since `&para 2` in a citation is none.
_ENTITY = re.compile(r"&#?\w{1,8};")


def final_answer(reply: str) -> str:
    """The part of a reply that is read. It is empty if the reply never finished its reasoning."""
    answer = split_reasoning(reply).answer[:MAX_ANSWER_CHARS]
    answer = answer.partition(TEXT_START)[0].partition(TEXT_END)[0]
    answer = _ITEM_TAG.sub("\n- ", _LINE_BREAK.sub("\n", answer))
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), _NOISE.sub("", answer)).strip("\n")


def opening_of(reply: str) -> str:
    """The first lines of a reply, in which its answer begins if it has no more than a lead-in before it."""
    return "\n".join([line for line in final_answer(reply).splitlines() if line.strip()][:3])
