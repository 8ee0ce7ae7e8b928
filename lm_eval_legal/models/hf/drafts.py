"""Guesses how a free reply goes on. The model then checks all guesses in one step."""

from array import array
from typing import Any

import numpy as np

from lm_eval_legal.protocol.label_lines import LabelLines
from lm_eval_legal.protocol.tokens import Ids

# The lengths of a reply's end that are looked for earlier in the text. One token alone is too weak a sign.
_MATCH_LENGTHS = (32, 16, 8, 4, 2)


class CopyDrafter:
    """Guesses that a reply which has begun to copy the prompt or itself goes on doing so."""

    def __init__(self, prompt: np.ndarray) -> None:
        self._prompt, self._reply = prompt, array(prompt.dtype.char)

    def add(self, token: int) -> None:
        self._reply.append(token)

    def draft(self) -> Ids:
        """Gives what followed the longest match, and twice as much of it as has matched."""
        text, size = self._prompt.tobytes() + self._reply.tobytes(), self._reply.itemsize
        for length in _MATCH_LENGTHS:
            if length <= len(self._reply):
                start = text.rfind(text[-length * size :], 0, -size)
                if start >= 0 and start % size == 0:
                    following = np.frombuffer(text, self._prompt.dtype, offset=start + length * size)
                    # A loop is shorter than the draft, and goes round again.
                    return tuple(np.resize(following[: 2 * length], 2 * length).tolist())
        return ()


class LabelDrafter:
    """Guesses from the list of labels. It follows one reply, line by line."""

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
