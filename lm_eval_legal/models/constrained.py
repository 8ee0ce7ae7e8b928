"""A reply that can only be a label, or a list of distinct labels.

One grammar for the whole list would allow repeats, so each line has its own, over the names still unused.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from lm_eval_legal.protocol.model import Constraint

_literal = cache(json.dumps)


class Opening(NamedTuple):
    """What stands before the name in a line."""

    # Some tokenizers begin every text with a space.
    may_be_spaced: bool
    lead: str


def line_grammar(opening: Opening, names: Iterable[str]) -> str:
    """Writes a grammar in llguidance's Lark. A name may end with a newline or the model's end token."""
    space = '" "? ' if opening.may_be_spaced else ""
    lead = f"{_literal(opening.lead)} " if opening.lead else ""
    return f'start: LINE\nLINE: {space}{lead}({" | ".join(map(_literal, names))}) "\\n"?'


@lru_cache(maxsize=4)
def _by_first_byte(names: tuple[str, ...]) -> dict[int, list[str]]:
    index = defaultdict(list)
    for name in names:
        index[name.encode()[0]].append(name)
    return index


class ConstrainedReply:
    def __init__(self, constraint: Constraint) -> None:
        self.constraint = constraint
        self.is_reasoning = constraint.reasoning_closer is not None
        self.text = ""
        self._chosen: set[str] = set()

    @property
    def is_complete(self) -> bool:
        return len(self._chosen) == self.constraint.count

    def end_reasoning(self, tokens: list[int], decode: Callable[[list[int]], str]) -> list[int]:
        """Takes the tokens so far for all of the reasoning, and gives those of the closing tag if they lack it."""
        is_closed = str(self.constraint.reasoning_closer) in decode(tokens)
        missing = [] if is_closed else list(self.constraint.closer_ids)
        self.text, self.is_reasoning = decode(tokens + missing), False
        return missing

    def grammar(self) -> str:
        """Writes the grammar of the next line."""
        return line_grammar(
            self.opening, (name for name in self.constraint.names if name not in self._chosen)
        )

    @property
    def opening(self) -> Opening:
        return Opening(not self.text and not self.constraint.begun, self._lead())

    def names_left(self, written: bytes) -> list[str] | None:
        """Gives the unused names that a line with this start can give. None until it has reached the name."""
        may_be_spaced, lead = self.opening
        begun = written.removeprefix(b" " if may_be_spaced else b"")[len(lead) :]
        if not begun:
            return None
        return [
            name
            for name in _by_first_byte(self.constraint.names)[begun[0]]
            if f"{name}\n".encode().startswith(begun) and name not in self._chosen
        ]

    def add_line(self, line: str) -> None:
        """Adds what the model wrote under `grammar()`."""
        self._chosen.add(line.strip().removeprefix(self._lead().strip()).strip())
        self.text += line

    def _lead(self) -> str:
        if self.constraint.begun and not self._chosen:
            return " "
        number = f"{len(self._chosen) + 1}. " if self.constraint.numbered else ""
        if not self.text or self.text.endswith("\n"):
            return number
        return ("\n" if self._chosen else "\n\n") + number
