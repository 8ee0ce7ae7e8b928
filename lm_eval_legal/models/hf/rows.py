"""One request in the making on `legal-hf`: what the model reads next, and what the row makes of the logits."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import torch

from lm_eval_legal.models.constrained import ConstrainedReply
from lm_eval_legal.models.hf.drafts import CopyDrafter, LabelDrafter
from lm_eval_legal.models.search import Search, with_ancestors
from lm_eval_legal.protocol.tokens import Ids


class Feed(NamedTuple):
    """What a row gives the model in one step."""

    tokens: list[int]
    # The places of the tokens whose logits the row needs.
    wanted: list[int]
    # Where the tokens are a tree: each one's path, without the root, which is the first token.
    paths: list[Ids] | None = None


class Row(ABC):
    """The back end reads all of the prompt but its last token, with which the row's first feed begins."""

    # The most tokens that it holds beside its prompt, and the most that follow one another.
    limit: int
    longest: int

    def __init__(self, request: Any, prompt: np.ndarray) -> None:
        self.request, self.prompt = request, prompt
        self.reported = False
        self.restart()

    def restart(self) -> None:
        self.done = False

    @abstractmethod
    def feed(self, most_drafted: int = 0) -> Feed: ...

    @abstractmethod
    def take(self, best: Sequence[int], logits: torch.Tensor) -> int:
        """Takes the wanted logits and the best token of each. Gives how many of the fed tokens stay read."""


class SearchRow(Row):
    """Weighs a request's candidates. Each round is a tree on the prompt, and nothing of it stays."""

    def restart(self) -> None:
        super().restart()
        self.search = Search(self.request.candidates)
        self.limit, self.longest = self.search.most_nodes + 1, self.search.longest
        self._asked = self.search.next_round()
        self.done = not self._asked

    def feed(self, most_drafted: int = 0) -> Feed:
        paths = with_ancestors(list(self._asked))
        place = {path: number for number, path in enumerate(paths)}
        tokens = [int(self.prompt[-1]), *(path[-1] for path in paths[1:])]
        return Feed(tokens, [place[node] for node in self._asked], paths)

    def take(self, best: Sequence[int], logits: torch.Tensor) -> int:
        sizes = list(map(len, self._asked.values()))
        rows = torch.as_tensor(np.repeat(np.arange(len(sizes)), sizes), device=logits.device)
        tokens = torch.as_tensor(np.concatenate(list(self._asked.values())), device=logits.device)
        values = (logits[rows, tokens] - logits.logsumexp(-1)[rows]).cpu().numpy()
        self.search.note(dict(zip(self._asked, np.split(values, np.cumsum(sizes[:-1])), strict=True)))
        self._asked = self.search.next_round()
        self.done = not self._asked
        return 0


@dataclass(frozen=True)
class Vocabulary:
    """What a row that writes needs of the tokenizer."""

    tokenizer: Any
    end_tokens: Collection[int]
    # These hold nothing but line breaks and spaces.
    line_ends: Collection[int]


class WritingRow(Row):
    def __init__(self, request: Any, prompt: np.ndarray, limit: int, vocabulary: Vocabulary) -> None:
        self.limit, self.longest, self._vocabulary = limit, limit, vocabulary
        super().__init__(request, prompt)

    def restart(self) -> None:
        super().restart()
        self.tokens: list[int] = []
        self.unread = [int(self.prompt[-1])]

    def _write(self, *tokens: int) -> None:
        self.tokens += tokens
        self.unread += tokens

    def _ends_in(self, strings: Sequence[str]) -> bool:
        tail = self.tokens[-2 - max(len(string.encode()) for string in strings) :]
        text = self._vocabulary.tokenizer.decode(tail)
        return any(string in text for string in strings)


class FreeRow(WritingRow):
    """A greedy and free reply. It stops where stock `hf` would, and keeps of a draft only what the model confirms."""

    def __init__(self, *row: Any, stops: Sequence[str]) -> None:
        self.stops = stops
        super().__init__(*row)

    def restart(self) -> None:
        super().restart()
        self._drafters: list[LabelDrafter | CopyDrafter] = [CopyDrafter(self.prompt)]
        if self.request.lines:
            self._drafters.insert(0, LabelDrafter(self.request.lines, self._vocabulary.tokenizer))
        self._draft: Sequence[int] = ()

    def feed(self, most_drafted: int = 0) -> Feed:
        room = min(most_drafted, self.limit - len(self.tokens) - 1)
        drafts = (drafter.draft()[:room] for drafter in self._drafters if room)
        self._draft = next(filter(None, drafts), ())
        return Feed([*self.unread, *self._draft], list(range(1 + len(self._draft))))

    def take(self, best: Sequence[int], logits: torch.Tensor) -> int:
        before = len(self.tokens)
        for token, drafted in zip_longest(best, self._draft):
            self._add(token)
            if self.done or token != drafted:
                break
        self.unread = self.tokens[-1:]
        return len(self.tokens) - before

    def _add(self, token: int) -> None:
        self.tokens.append(token)
        for drafter in self._drafters:
            drafter.add(token)
        if (
            token in self._vocabulary.end_tokens
            or len(self.tokens) >= self.limit
            or self._ends_in(self.stops)
        ):
            self.done = True
        elif self.request.is_settled:
            self.done = self.request.is_settled(self._vocabulary.tokenizer.decode(self.tokens))


class ConstrainedRow(WritingRow):
    """Walks the trie of the unused lines. It asks the model only at a fork, and writes all other tokens itself."""

    def restart(self) -> None:
        super().restart()
        self.reply, self._lines = ConstrainedReply(self.request.constraint), self.request.constraint.lines
        # How many of the lines below each node have been given.
        self._used: Counter[Ids] = Counter()
        if not self.reply.is_reasoning:
            self._begin_line()

    def feed(self, most_drafted: int = 0) -> Feed:
        return Feed(self.unread, [len(self.unread) - 1])

    def take(self, best: Sequence[int], logits: torch.Tensor) -> int:
        count, self.unread = len(self.unread), []
        if self.reply.is_reasoning:
            self._reason(best[0])
        else:
            self._choose(logits[0])
        return count

    def _reason(self, best: int) -> None:
        constraint = self.reply.constraint
        must_end = best in self._vocabulary.end_tokens or len(self.tokens) >= constraint.reasoning_tokens
        if not must_end:
            self._write(best)
        if must_end or self._ends_in([str(constraint.reasoning_closer)]):
            self._write(*self.reply.end_reasoning(self.tokens, self._vocabulary.tokenizer.decode))
            self._begin_line()

    def _begin_line(self) -> None:
        self._write(*self._lines.number(len(self.reply.chosen) + 1))
        self._node: Ids = ()
        self._go_to_fork()

    def _go_to_fork(self) -> None:
        while len(self._ways()) == 1 and self._ending() is None:
            self._step(self._ways()[0])
        if not self._ways() and len(self.tokens) <= self.limit + 1:
            self._end_line()
        else:
            self.done = len(self.tokens) >= self.limit

    def _choose(self, logits: torch.Tensor) -> None:
        """Takes the likeliest way. Any line break or end token counts for the end of the line."""
        ways, ends = self._ways(), [*self._vocabulary.end_tokens, *self._vocabulary.line_ends]
        values = logits[ways + ends].tolist()
        ending = max(values[len(ways) :])
        by_token = {
            token: ending if self._node and token in self._vocabulary.line_ends else value
            for token, value in zip(ways, values, strict=False)
        }
        token = max(by_token, key=by_token.__getitem__)
        if self._ending() is not None and ending > by_token[token]:
            self._end_line()
        else:
            self._step(token)
            self._go_to_fork()

    def _step(self, token: int) -> None:
        self._node = (*self._node, token)
        self._write(token)

    def _ways(self) -> list[int]:
        """Gives the next tokens that lead to an unused line."""
        trie, node = self._lines.trie, self._node
        spent = {
            path[-1]
            for path, count in self._used.items()
            if path[:-1] == node and count == len(trie.lines_below[path])
        }
        return [token for token in trie.children.get(node, ()) if token not in spent]

    def _ending(self) -> int | None:
        """Gives an unused line that ends here. Others may go on only where a tokenizer drops line breaks."""
        lines = self._lines.trie.lines_below[self._node] if self._node else ()
        return next(
            (n for n in lines if self._lines.ids[n] == self._node and n not in self.reply.chosen), None
        )

    def _end_line(self) -> None:
        line = self._ending()
        assert line is not None
        self.reply.add(line)
        self._used.update(self._node[: depth + 1] for depth in range(len(self._node)))
        self.done = self.reply.is_complete
        if not self.done:
            self._begin_line()
