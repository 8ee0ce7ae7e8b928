"""What the protocol needs to know about the model of a run."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lm_eval_legal.protocol.fitting import Window
from lm_eval_legal.protocol.prompts import Message, plain_text

# For a model whose tokenizer is out of sight.
COMMON_SPECIAL_TOKENS = re.compile(r"<[|｜][^<>\s]{1,40}[|｜]>|</s>|<(?:start|end)_of_turn>|\[/?INST\]")


@dataclass(frozen=True)
class Reasoning:
    closer: str
    # The chat template has written the opening tag, so the reply has none.
    opened: bool
    # The back end removes everything up to the closing tag.
    stripped: bool


@dataclass(frozen=True)
class Classifier:
    """A model that reads the bare document and ranks a fixed set of labels."""

    labels: frozenset[str]
    level: str | None
    tokens: int | None
    truncates: Callable[[str], bool]


@dataclass(frozen=True)
class ModelView:
    """`window` is None for a back end that neither tokenises nor truncates."""

    window: Window | None = None
    render: Callable[[Sequence[Message]], Any] = plain_text
    reasoning: Reasoning | None = None
    special_tokens: re.Pattern[str] = COMMON_SPECIAL_TOKENS

    def defuse(self, text: str) -> str:
        """A special token spelled out in a document must not end the user's turn."""
        return self.special_tokens.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)


@dataclass(frozen=True)
class Constraint:
    """The reply is `count` distinct names, each after its number if `numbered`."""

    names: tuple[str, ...]
    count: int
    numbered: bool
    # The prompt ends in the middle of the first line: after the cue, or after "1.".
    begun: bool
    reasoning_closer: str | None = None
    reasoning_tokens: int = 0
