"""A task's labels as the lines of an answer, in one model's tokens, for likelihoods, constraints and drafts."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from lm_eval_legal.protocol.tokens import Ids, Tokens


@dataclass(frozen=True)
class Trie:
    """The lines by their tokens. A node is the tokens that lead to it, and a line goes by its number."""

    children: dict[Ids, list[int]]
    lines_below: dict[Ids, list[int]]


@dataclass(frozen=True, eq=False)
class LabelLines:
    names: tuple[str, ...]
    # The answer is a numbered list.
    numbered: bool
    # The prompt ends in the middle of the first line: after the cue, or after "1.".
    begun: bool
    # The end of what stands before a name.
    before: str
    tokens: Tokens | None
    _numbers: dict[int, Ids] = field(default_factory=dict)

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """Each line from the space before its name, if it has one, to its end."""
        space = " " if self.numbered or self.begun else ""
        return tuple(f"{space}{name}\n" for name in self.names)

    @cached_property
    def numbers_by_name(self) -> dict[str, int]:
        return {name: line for line, name in enumerate(self.names)}

    @cached_property
    def ids(self) -> tuple[Ids, ...]:
        return tuple(map(self.encode, self.texts))

    def encode(self, text: str) -> Ids:
        """Gives the ids of a text in the place of the first name."""
        assert self.tokens
        return self.tokens.encode_after(self.before, text)

    def number(self, rank: int) -> Ids:
        """Gives the ids that the model has to write before the name at this rank."""
        assert self.tokens
        if not self.numbered or (self.begun and rank == 1):
            return ()
        if rank not in self._numbers:
            self._numbers[rank] = self.tokens.encode_after("a\n", f"{rank}.")
        return self._numbers[rank]

    @cached_property
    def trie(self) -> Trie:
        children: dict[Ids, dict[int, None]] = defaultdict(dict)
        lines_below = defaultdict(list)
        for line, ids in enumerate(self.ids):
            for depth in range(len(ids) + 1):
                lines_below[ids[:depth]].append(line)
            for depth, token in enumerate(ids):
                children[ids[:depth]][token] = None
        return Trie({node: list(tokens) for node, tokens in children.items()}, dict(lines_below))
