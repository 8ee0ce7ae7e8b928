"""One reply in the making on `legal-hf`: which token comes next, and when it is done."""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from llguidance import LLMatcher

from lm_eval_legal.messages import LegalError
from lm_eval_legal.models.constrained import ConstrainedReply, Opening, line_grammar

# So few compile at once, and the last unused ones can decide how the start of a line is tokenised.
_FEW_NAMES = 50


class Row:
    """A greedy and free reply. It stops where stock `hf` would, at batch size 1."""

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
        """Chooses the next token. `logits` is fetched only where the best token may not be allowed."""
        self.tokens.append(best)
        self.done = best in self.end_tokens or len(self.tokens) >= self.limit or self._ends_in(self.stops)
        return best

    def _ends_in(self, strings: Sequence[str]) -> bool:
        tail = self.tokenizer.decode(self.tokens[-2 - max(len(string.encode()) for string in strings) :])
        return any(string in tail for string in strings)


class LabelLine:
    """One line of a constrained reply, token by token.

    Compiling thousands of names for every line would take longer than the model does. So a line starts under a
    grammar of all names, compiled once, and changes to the few unused ones that fit as soon as its name has begun.
    """

    def __init__(self, reply: ConstrainedReply, tokenizer: Any) -> None:
        self._reply, self._tokenizer = reply, tokenizer
        self.tokens: list[int] = []
        self._allows_repeats = len(reply.constraint.names) > _FEW_NAMES
        self._matcher = (
            _of_all_names(tokenizer, reply.opening, reply.constraint.names).deep_copy()
            if self._allows_repeats
            else LLMatcher(tokenizer, reply.grammar(), log_level=0)
        )

    def best_token(self, logits: np.ndarray) -> int:
        bias = np.frombuffer(self._matcher.compute_logit_bias(), np.uint8)
        if self._matcher.is_error():
            raise LegalError(
                f"The label grammar failed: {self._matcher.get_error()[:200]}. Use legal_decoding=free."
            )
        allowed = np.flatnonzero(bias[: len(logits)] != 0)
        while True:
            place = logits[allowed].argmax()
            if not self._allows_repeats or self._narrow_to(int(allowed[place])):
                return int(allowed[place])
            allowed = np.delete(allowed, place)

    def add(self, token: int) -> bool:
        """Tells whether that ends the line."""
        self.tokens.append(token)
        self._matcher.consume_token(token)
        return self._matcher.is_stopped()

    def _narrow_to(self, token: int) -> bool:
        """Changes to the unused names that go on with this token, and says whether there are any."""
        names = self._reply.names_left(self._tokenizer.decode_bytes([*self.tokens, token]))
        if names:
            self._matcher = LLMatcher(self._tokenizer, line_grammar(self._reply.opening, names), log_level=0)
            self._matcher.consume_tokens(self.tokens)
            self._allows_repeats = False
        return names != []


@lru_cache(maxsize=64)
def _of_all_names(tokenizer: Any, opening: Opening, names: tuple[str, ...]) -> Any:
    return LLMatcher(tokenizer, line_grammar(opening, names), log_level=0)


class ConstrainedRow(Row):
    def __init__(self, *row: Any, grammar_tokenizer: Any) -> None:
        self._grammar_tokenizer = grammar_tokenizer
        super().__init__(*row)

    def restart(self) -> None:
        super().restart()
        self.reply = ConstrainedReply(self.request.constraint)
        # The rest of a closing tag that is being written for the model.
        self._forced: list[int] = []
        self._line: LabelLine | None = None

    def advance(self, best: int, logits: Callable[[], np.ndarray]) -> int:
        token = self._reason(best) if self.reply.is_reasoning or self._forced else self._answer(logits())
        self.done = self.reply.is_complete or len(self.tokens) >= self.limit
        return token

    def _reason(self, best: int) -> int:
        constraint = self.reply.constraint
        if self.reply.is_reasoning and (
            best in self.end_tokens or len(self.tokens) >= constraint.reasoning_tokens
        ):
            self._forced = self.reply.end_reasoning(self.tokens, self.tokenizer.decode)
        self.tokens.append(self._forced.pop(0) if self._forced else best)
        if self.reply.is_reasoning and self._ends_in([str(constraint.reasoning_closer)]):
            self.reply.end_reasoning(self.tokens, self.tokenizer.decode)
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
