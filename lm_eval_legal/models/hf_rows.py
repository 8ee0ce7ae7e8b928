"""One reply in the making on `legal-hf`: which token comes next, and when it is done."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from lm_eval_legal.models.constrained import ConstrainedReply
from lm_eval_legal.models.label_line import LabelLine
from lm_eval_legal.protocol.model import Constraint


class Row:
    """Greedy and free. Stops where stock `hf` would, at batch size 1."""

    def __init__(
        self,
        request: Any,
        prompt: np.ndarray,
        limit: int,
        stops: Sequence[str],
        end_tokens: Collection[int],
        tokenizer: Any,
    ) -> None:
        self.request, self.prompt, self.limit, self.stops = request, prompt, limit, stops
        self.end_tokens, self.tokenizer = end_tokens, tokenizer
        self.reported = False
        self.restart()

    def restart(self) -> None:
        self.tokens: list[int] = []
        self.done = False

    def advance(self, best: int, logits: Callable[[], np.ndarray]) -> int:
        """`logits` is only fetched from the device where the best token may not be allowed."""
        self.tokens.append(best)
        self.done = best in self.end_tokens or len(self.tokens) >= self.limit or self._ends_in(self.stops)
        return best

    def _ends_in(self, strings: Sequence[str]) -> bool:
        tail = self.tokenizer.decode(self.tokens[-2 - max(len(string.encode()) for string in strings) :])
        return any(string in tail for string in strings)


class ConstrainedRow(Row):
    def __init__(self, *row: Any, constraint: Constraint, grammar_tokenizer: Any) -> None:
        self._constraint, self._grammar_tokenizer = constraint, grammar_tokenizer
        super().__init__(*row)

    def restart(self) -> None:
        super().restart()
        self.reply = ConstrainedReply(self._constraint)
        self._forced: list[int] = []
        self._line: LabelLine | None = None

    def advance(self, best: int, logits: Callable[[], np.ndarray]) -> int:
        token = self._reason(best) if self.reply.is_reasoning else self._answer(logits())
        self.done = self.reply.is_complete or len(self.tokens) >= self.limit
        return token

    def _reason(self, best: int) -> int:
        """Reasoning that ends without its closing tag, or runs out of room, gets the tag written for it."""
        closer = str(self._constraint.reasoning_closer)
        if not self._forced and (
            best in self.end_tokens or len(self.tokens) >= self._constraint.reasoning_tokens
        ):
            self._forced = list(self._constraint.closer_ids)
        self.tokens.append(self._forced.pop(0) if self._forced else best)
        if self._ends_in([closer]):
            self.reply.end_reasoning(self.tokenizer.decode(self.tokens))
        return self.tokens[-1]

    def _answer(self, logits: np.ndarray) -> int:
        self._line = self._line or LabelLine(self.reply, self._grammar_tokenizer)
        token = self._line.best_token(logits)
        if token in self.end_tokens:
            self._end_line(self._line)
            return token if self.reply.is_complete else self._answer(logits)
        self.tokens.append(token)
        if self._line.add(token):
            self._end_line(self._line)
        return token

    def _end_line(self, line: LabelLine) -> None:
        self.reply.add_line(self._grammar_tokenizer.decode_str(line.tokens))
        self._line = None
