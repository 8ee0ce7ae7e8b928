"""What the protocol needs to know about the model of a run."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lm_eval_legal.protocol.fitting import Window
from lm_eval_legal.protocol.prompts import Message, plain_text
from lm_eval_legal.protocol.special_tokens import COMMON_TOKENS, special_pattern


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
    special_tokens: re.Pattern[str] = COMMON_TOKENS

    @classmethod
    def of_tokenizer(
        cls, tokenizer: Any, chat: bool, window: int | None = None, **template_options: Any
    ) -> "ModelView":
        """For work outside the harness, with a transformers tokenizer."""

        def with_template(messages: Sequence[Message]) -> str:
            return tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, **template_options
            )

        return cls(
            Window(window, lambda text: len(encode(tokenizer, text, chat))) if window else None,
            with_template if chat else plain_text,
            special_tokens=special_pattern(tokenizer),
        )


def encode(tokenizer: Any, prompts: str | list[str], chat: bool) -> Any:
    """A chat template has written the special tokens already."""
    return tokenizer(prompts, add_special_tokens=not chat, verbose=False)["input_ids"]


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
