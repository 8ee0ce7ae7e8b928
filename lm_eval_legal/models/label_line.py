"""One line of a constrained reply on `legal-hf`, token by token.

Compiling thousands of names for every line would take longer than the model does. So a line starts under a
grammar of all names, compiled once, and changes to the few unused ones that fit as soon as its name has begun.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from llguidance import LLMatcher

from lm_eval_legal.messages import LegalError
from lm_eval_legal.models.constrained import ConstrainedReply, Opening, line_grammar

# So few compile at once, and the last unused ones can decide how the start of a line is tokenised.
_FEW_NAMES = 50


class LabelLine:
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
        """Whether that ends the line."""
        self.tokens.append(token)
        self._matcher.consume_token(token)
        return self._matcher.is_stopped()

    def _narrow_to(self, token: int) -> bool:
        """False if the token leads only to names that are used."""
        names = self._reply.names_left(self._tokenizer.decode_bytes([*self.tokens, token]))
        if names:
            self._matcher = LLMatcher(self._tokenizer, line_grammar(self._reply.opening, names), log_level=0)
            self._matcher.consume_tokens(self.tokens)
            self._allows_repeats = False
        return names != []


@lru_cache(maxsize=64)
def _of_all_names(tokenizer: Any, opening: Opening, names: tuple[str, ...]) -> Any:
    return LLMatcher(tokenizer, line_grammar(opening, names), log_level=0)
