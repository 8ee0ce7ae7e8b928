"""Finds the likeliest label lines after a prompt without weighing them all.

A line's log-probability only falls from token to token. So what is known of its start bounds it from above, and a
line whose bound is below enough finished lines can be left unfinished.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lm_eval_legal.protocol.label_lines import LabelLines
from lm_eval_legal.protocol.model import Candidates, Likelihoods
from lm_eval_legal.protocol.tokens import Ids

# The nodes of one round, beside the gold's. Each takes a row of logits, so this bounds the memory.
ROUND_NODES = 192


class _Table(NamedTuple):
    """The trie's edges by number. Edge 0 pads, and has the log-probability 0."""

    # The number of each node's first edge. Those to its other children follow.
    first_edge: dict[Ids, int]
    # lines × depth
    paths: np.ndarray
    edges: int


@lru_cache(maxsize=2)
def _table(lines: LabelLines) -> _Table:
    first_edge: dict[Ids, int] = {}
    edge_to: dict[Ids, int] = {}
    for node, tokens in lines.trie.children.items():
        first_edge[node] = len(edge_to) + 1
        edge_to |= {(*node, token): edge for edge, token in enumerate(tokens, start=first_edge[node])}
    paths = np.zeros((len(lines.ids), max(map(len, lines.ids))), np.int32)
    for line, ids in enumerate(lines.ids):
        paths[line, : len(ids)] = [edge_to[ids[: depth + 1]] for depth in range(len(ids))]
    return _Table(first_edge, paths, len(edge_to) + 1)


class Search:
    """Asks in rounds for the log-probabilities of some tokens after some nodes, until the best lines are certain."""

    def __init__(self, candidates: Candidates) -> None:
        self._lines, self._depth = candidates.lines, candidates.depth
        self._gold_ids = self._lines.encode(candidates.gold)
        self._gold: float | None = None
        self._opened: list[Ids] = []
        self._table = _table(self._lines) if self._depth else _Table({}, np.zeros((0, 1), np.int32), 1)
        self._edges = np.zeros(self._table.edges)
        self._is_known = np.arange(self._table.edges) == 0

    @property
    def most_nodes(self) -> int:
        return ROUND_NODES + self._table.paths.shape[1] + len(self._gold_ids)

    @property
    def longest(self) -> int:
        return max(self._table.paths.shape[1], len(self._gold_ids))

    def next_round(self) -> dict[Ids, list[int]]:
        """Gives the tokens to ask about after each node. It is empty when the search is over."""
        self._opened = self._nodes_to_open()
        asked = {node: list(self._lines.trie.children[node]) for node in self._opened}
        if self._gold is None:
            # The gold's token is the last that is asked about.
            for depth, token in enumerate(self._gold_ids):
                asked.setdefault(self._gold_ids[:depth], []).append(token)
        return asked

    def _nodes_to_open(self) -> list[Ids]:
        bounds, known = self._bounds()
        is_open = ~known.all(axis=1)
        finished = np.sort(bounds[~is_open])
        worst_of_best = finished[-self._depth] if 0 < self._depth <= len(finished) else -np.inf
        lines = np.flatnonzero(is_open & (bounds >= worst_of_best))
        lines = lines[np.argsort(-bounds[lines], kind="stable")]
        all_fit = (~known[lines]).sum() <= ROUND_NODES or len(lines) <= self._depth
        opened: dict[Ids, None] = {}
        reached: set[Ids] = set()
        for line in lines.tolist():
            ids, depth = self._lines.ids[line], int(known[line].argmin())
            # Lines with the same known start have the same bound. One of them tells more about the others.
            if all_fit or ids[:depth] not in opened:
                opened |= dict.fromkeys(ids[:end] for end in range(depth, len(ids)))
                reached.update(ids[:end] for end in range(len(ids)))
            if len(reached) >= ROUND_NODES:
                break
        return list(opened)

    def note(self, answers: Mapping[Ids, np.ndarray]) -> None:
        """Takes the log-probabilities of the last round, in the order in which they were asked for."""
        for node in self._opened:
            first, count = self._table.first_edge[node], len(self._lines.trie.children[node])
            self._edges[first : first + count] = answers[node][:count]
            self._is_known[first : first + count] = True
        if self._gold is None:
            self._gold = sum(
                float(answers[self._gold_ids[:depth]][-1]) for depth in range(len(self._gold_ids))
            )

    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Gives each line's upper bound, and which of its edges are known."""
        return self._edges[self._table.paths].sum(axis=1), self._is_known[self._table.paths]

    def result(self) -> Likelihoods:
        bounds, known = self._bounds()
        finished = np.flatnonzero(known.all(axis=1)).tolist()
        gold = np.nan if np.isnan(bounds).any() else self._gold or 0.0
        return Likelihoods.of({line: float(bounds[line]) for line in finished}, self._depth, gold)


def with_ancestors(nodes: Sequence[Ids]) -> list[Ids]:
    """Gives the nodes and all that lead to them, each after its parent."""
    return list(dict.fromkeys(node[:depth] for node in nodes for depth in range(len(node) + 1)))


def leaves(nodes: Sequence[Ids]) -> list[Ids]:
    """Gives the nodes that lead to no other, the longest first. Reading them reads all."""
    inner = {node[:depth] for node in nodes for depth in range(len(node))}
    return sorted((node for node in nodes if node not in inner), key=len, reverse=True)
