"""What the protocol needs to know about the model of a run, and what a model gives back."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from lm_eval_legal.protocol.fitting import Window
from lm_eval_legal.protocol.label_lines import LabelLines
from lm_eval_legal.protocol.prompts import Message, plain_text
from lm_eval_legal.protocol.tokens import Tokens, special_pattern
from lm_eval_legal.scoring.replies import SPECIAL_TOKEN


class Ending(str, Enum):
    FINISHED = "finished"
    # The reply used up its tokens.
    AT_LIMIT = "at limit"
    # The back end doesn't say, and there is no tokenizer to count with.
    UNKNOWN = "unknown"
    # The server gave no reply.
    FAILED = "failed"


@dataclass(frozen=True)
class Likelihoods:
    """Summed natural logarithms of probabilities: of the best lines, each with its number, and of the gold."""

    best: list[tuple[int, float]]
    gold: float

    @classmethod
    def of(cls, by_line: Mapping[int, float], depth: int, gold: float) -> "Likelihoods":
        return cls(sorted(by_line.items(), key=lambda line: (-line[1], line[0]))[:depth], gold)


@dataclass(frozen=True)
class Reply:
    """What the model wrote, with its reasoning and special tokens."""

    text: str
    ending: Ending
    # The server reports reasoning that is not part of the text.
    hidden_reasoning: bool = False
    # The limit that applied, where a server refused the one that was asked for.
    lowered_limit: int | None = None
    # Why it failed.
    error: str = ""
    # The tokens read and written, where a server has counted them.
    tokens: tuple[int, int] | None = None
    # What a request with candidates gets in place of a text.
    likelihoods: Likelihoods | None = None


@dataclass(frozen=True)
class ReasoningCues:
    """What is known of a model's reasoning before it has replied."""

    # The tag that the chat template writes at the end of the prompt, so that the reply has none.
    opener: str | None = None
    # The user's `think_end_token`.
    closer: str | None = None
    # The prompt opens reasoning, or the user has said that the model reasons.
    expected: bool = False


@dataclass(frozen=True)
class ModelView:
    # None where the prompt's length can't be measured and nothing truncates it.
    window: Window | None = None
    render: Callable[[Sequence[Message]], Any] = plain_text
    tokens: Tokens | None = None
    special_tokens: re.Pattern[str] = SPECIAL_TOKEN
    cues: ReasoningCues = ReasoningCues()
    # A chat API may apply a stop string to reasoning that it doesn't show.
    stops_safely: bool = False
    # A hash of what the chat template writes.
    template: str | None = None
    # The temperature that the back end sends for these generation arguments, if it may differ from theirs.
    sent_temperature: Callable[[Mapping[str, Any]], float] | None = None

    @classmethod
    def of_tokens(cls, tokens: Tokens, chat: bool, window: int | None = None) -> "ModelView":
        """Gives the view of a model outside the harness."""
        return cls(
            window=Window(window, tokens.count) if window else None,
            render=tokens.render if chat else plain_text,
            tokens=tokens,
            special_tokens=special_pattern(tokens.tokenizer),
            stops_safely=True,
        )


@dataclass(frozen=True)
class Constraint:
    """The reply is `count` distinct lines. With a closer, the model reasons freely up to that tag first."""

    lines: LabelLines
    count: int
    reasoning_closer: str | None = None
    # The closer's token ids, which are written for a model that has used up `reasoning_tokens`.
    closer_ids: tuple[int, ...] = ()
    reasoning_tokens: int = 0


@dataclass(frozen=True)
class Candidates:
    """What is to be weighed after a prompt: the label lines, of which the best `depth` count, and the gold."""

    lines: LabelLines
    depth: int
    gold: str
