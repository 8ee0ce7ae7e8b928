"""Guesses how a free reply goes on, from the list of labels. The model then checks all guesses in one step."""

from typing import Any

from lm_eval_legal.protocol.label_lines import LabelLines
from lm_eval_legal.protocol.tokens import Ids


class Drafter:
    """Follows one reply, line by line."""

    def __init__(self, lines: LabelLines, tokenizer: Any) -> None:
        self._lines, self._tokenizer = lines, tokenizer
        self._line: Ids = ()
        # The rank that the next item of the list would have.
        self._rank = 1
        self._follows_item = True

    def add(self, token: int) -> None:
        if "\n" not in self._tokenizer.decode([token]):
            self._line = (*self._line, token)
            return
        self._follows_item = bool(self._line) and self._name() is not None
        self._rank += self._follows_item
        self._line = ()

    def draft(self) -> Ids:
        """Gives the rest of a number, or a name as far as it has only one continuation, and then the next number."""
        number, name = self._lines.number(self._rank), self._name()
        if name is None:
            is_begun = self._line == number[: len(self._line)] and (self._line or self._follows_item)
            return number[len(self._line) :] if is_begun else ()
        node, children = name, self._lines.trie.children
        while node and len(children.get(node, ())) == 1:
            node = (*node, children[node][0])
        ends_line = node != name and node not in children
        return node[len(name) :] + (self._lines.number(self._rank + 1) if ends_line else ())

    def _name(self) -> Ids | None:
        """Gives what follows the number in this line. Gives None unless it begins with the number that is due."""
        number = self._lines.number(self._rank)
        return self._line[len(number) :] if self._line[: len(number)] == number else None
