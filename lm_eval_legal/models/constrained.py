"""A reply that can only be a label, or a list of distinct labels.

One grammar for the whole list would allow repeats, so each line has its own, over the names still unused.
"""

import json
from functools import cache

from lm_eval_legal.protocol.model import Constraint

_literal = cache(json.dumps)


class ConstrainedReply:
    def __init__(self, constraint: Constraint) -> None:
        self.constraint = constraint
        self.is_reasoning = constraint.reasoning_closer is not None
        self.text = ""
        self._chosen: set[str] = set()

    @property
    def is_complete(self) -> bool:
        return len(self._chosen) == self.constraint.count

    def end_reasoning(self, reasoning: str) -> None:
        self.text, self.is_reasoning = reasoning, False

    def grammar(self) -> str:
        """The next line, in llguidance's Lark. A name may end with a newline or with the model's end token."""
        names = " | ".join(_literal(name) for name in self.constraint.names if name not in self._chosen)
        # Some tokenizers begin every text with a space.
        space = '" "? ' if not self.text and not self.constraint.begun else ""
        lead = f"{_literal(lead)} " if (lead := self._lead()) else ""
        return f'start: LINE\nLINE: {space}{lead}({names}) "\\n"?'

    def add_line(self, line: str) -> None:
        """`line` is what the model wrote under `grammar()`."""
        self._chosen.add(line.strip().removeprefix(self._lead().strip()).strip())
        self.text += line

    def final_text(self, strip_reasoning: bool) -> str:
        closer = self.constraint.reasoning_closer
        return (
            self.text.rpartition(closer)[2].lstrip() if closer and strip_reasoning else self.text
        ).rstrip()

    def _lead(self) -> str:
        if self.constraint.begun and not self._chosen:
            return " "
        number = f"{len(self._chosen) + 1}. " if self.constraint.numbered else ""
        if not self.text or self.text.endswith("\n"):
            return number
        return ("\n" if self._chosen else "\n\n") + number
