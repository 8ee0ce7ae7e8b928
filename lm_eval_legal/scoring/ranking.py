"""Reads a ranked list of labels, and scores it as written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from lm_eval_legal.protocol.prompts import stop_after_rank
from lm_eval_legal.scoring import metrics
from lm_eval_legal.scoring.json_replies import json_names, json_value
from lm_eval_legal.scoring.replies import Echoes, final_answer, first_lines, heads, split_marker
from lm_eval_legal.text import fold, fold_keeping_accents

# The concepts that go by an item's name: none for an invented name, several for a shared one.
Item = Sequence[str]

_INLINE_NUMBER = re.compile(r"[\s,;](?=\d{1,2}[.)]\s)")
_SEPARATOR = re.compile(r"[;,|]|<br ?/?>")
_TABLE_RULE = re.compile(r"\s*\|[-:| ]+$")
_MOST_COMMAS_IN_A_NAME = 4
_MOST_WORDS_IN_A_NAME = 8
_MOST_ITEMS = 500


@dataclass
class _Run:
    """Lines that form one list. `marker` is the last number, 0 for bullets, None for bare lines."""

    marker: int | None
    denied: bool
    indent: int = 0
    items: list[Item] = field(default_factory=list)


class RankingScorer:
    def __init__(self, names: Mapping[str, str], instruction: str, denials: Iterable[str]) -> None:
        self._echoes = Echoes(instruction, self._concepts)
        self._denials = set(map(fold, denials))
        self._exact: dict[str, list[str]] = defaultdict(list)
        self._folded: dict[str, list[str]] = defaultdict(list)
        for concept, name in names.items():
            self._exact[fold_keeping_accents(name)].append(concept)
            self._folded[fold(name)].append(concept)

    def score(self, reply: str, gold: Sequence[str], text: str) -> dict[str, object]:
        ranking = self.read(reply, gold, text)
        depth = metrics.ranks_scored(len(gold))
        hits = [concept in gold for concept in ranking]
        return {
            "mrp": metrics.r_precision(hits, len(gold)),
            "p_at_5": metrics.precision_at_5(hits),
            "r_at_5": metrics.recall_at_5(hits, len(gold)),
            "ndcg_at_5": metrics.ndcg_at_5(hits, len(gold)),
            "invalid": ranking.count(None) / depth,
            "unparsed": float(not any(ranking)),
            "answer": ranking,
        }

    def begins_with_answer(self, reply: str, text: str) -> bool:
        return any(self._items("\n".join(first_lines(reply)), text))

    def read(self, reply: str, gold: Sequence[str], text: str) -> list[str | None]:
        """The concept at each rank that is scored; None for a repeat or an invented name."""
        depth = metrics.ranks_scored(len(gold))
        # Generation may stop here, so nothing after it may count.
        answer = final_answer(reply).partition(stop_after_rank(depth))[0]
        ranking: list[str | None] = []
        for concepts in self._items(answer, text)[:depth]:
            unused_gold = [concept for concept in concepts if concept in gold and concept not in ranking]
            is_new = concepts and not any(concept in ranking for concept in concepts)
            ranking.append(unused_gold[0] if unused_gold else concepts[0] if is_new else None)
        return ranking

    def _items(self, answer: str, text: str) -> list[Item]:
        """The first list that holds a label. Failing that, the first numbered or bulleted one."""
        if names := json_names(json_value(answer))[:_MOST_ITEMS]:
            inline = len(names) == 1 and self._inline(names[0])
            return inline or [self._concepts(name) or self._item(split_marker(name)[1]) for name in names]
        lines = self._echoes.other_lines(answer, text)
        runs = [run for run in self._runs(_as_list_lines(lines)) if not run.denied]
        best = next((run for run in runs if any(run.items)), None)
        best = best or next((run for run in runs if run.marker is not None), None)
        return best.items if best else []

    def _runs(self, lines: Iterable[str]) -> list[_Run]:
        runs = [_Run(None, denied=False)]
        previous = ""
        for line in lines:
            run, indent = runs[-1], len(line) - len(line.lstrip())
            marker, item = split_marker(line)
            if marker is not None and not self._concepts(item) and self._concepts(line):
                marker, item = None, line
            if not fold(item):
                if marker is None and run.marker is None and not any(run.items):
                    run.items.clear()  # They were a heading.
                continue
            if marker is None:
                self._add_bare_line(runs, item, indent)
            elif run.marker is not None and (indent > run.indent + 1 or (run.marker and not marker)):
                continue  # A remark under an item.
            else:
                if run.marker is None or (marker < run.marker or (marker and not run.marker)):
                    # The prompt may have written the "1." itself.
                    begun = (
                        (self._inline(previous) or [self._item(previous)]) if marker == 2 and previous else []
                    )
                    if begun:
                        run.items.clear()
                    runs.append(run := _Run(marker, run.denied and run.marker is None, indent, begun))
                run.marker = marker
                run.items += self._marked(item)
            previous = item if marker is None else ""
        return runs

    def _add_bare_line(self, runs: list[_Run], line: str, indent: int) -> None:
        run = runs[-1]
        lead, colon, rest = line.partition(":")
        items = self._inline(line) or [self._item(line)]
        if colon and not any(items[:1]):
            denied = bool(self._denials & set(fold(lead).split()))
            after = self._inline(rest) or [self._item(rest)]
            if denied or run.denied or not fold(rest) or (any(after) and not any(run.items)):
                # In a list under way, a sub-heading changes nothing.
                if denied or run.denied or not any(run.items):
                    runs.append(_Run(None, denied, items=after if any(after) else []))
                return
        if run.marker is None:
            if any(items) or not _is_sentence(line):
                run.items += items
        elif any(items) and not any(run.items) and indent <= run.indent:
            runs.append(_Run(None, run.denied, items=items))

    def _marked(self, item: str) -> list[Item]:
        if concepts := self._item(item):
            return [concepts]
        listed = self._inline(item)
        if listed and all(listed):
            return listed
        name, _, comment = item.partition(",")
        return [self._concepts(name) if len(comment.split()) > 3 else ()]

    def _inline(self, line: str) -> list[Item]:
        """Labels on one line, which may hold commas themselves. Empty for a single label and for prose."""
        pieces = [piece for piece in _SEPARATOR.split(line, _MOST_ITEMS) if piece.strip()]
        if len(pieces) < 2 or self._concepts(line):
            return []
        items: list[Item] = []
        start = wordy = 0
        while start < len(pieces):
            for end in range(min(len(pieces), start + _MOST_COMMAS_IN_A_NAME + 1), start, -1):
                if concepts := self._concepts(" ".join(pieces[start:end])):
                    break
            else:
                concepts = self._item(pieces[start].strip().removeprefix("and "))
                wordy += not concepts and len(pieces[start].split()) > 4
                if concepts and not start and pieces[0].count("(") != pieces[0].count(")"):
                    return []  # The commas belong to a comment.
                if concepts and not start and re.search(r"\s[-–—]\s|:", pieces[0]):
                    return []
            items.append(concepts)
            start = end
        labels = sum(map(bool, items))
        return items if (items[0] and labels > 1) or (2 * labels >= len(items) and not wordy) else []

    def _item(self, item: str) -> Item:
        return next((concepts for head, _ in heads(item) if (concepts := self._concepts(head))), ())

    def _concepts(self, name: str) -> Item:
        """Accents decide only between names that differ in nothing else."""
        return self._exact.get(fold_keeping_accents(name)) or self._folded.get(fold(name), ())


def _as_list_lines(lines: Sequence[str]) -> Iterator[str]:
    """Table rows become bullets, and a numbered list on one line becomes several."""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if line.lstrip().startswith("|"):
            if not _TABLE_RULE.match(line) and not _TABLE_RULE.match(following):
                yield "- " + next(
                    (cell for cell in line.split("|") if not fold(cell).isdigit() and fold(cell)), ""
                )
            continue
        pieces = _INLINE_NUMBER.split(line, _MOST_ITEMS)
        numbers = [split_marker(piece)[0] or 0 for piece in pieces[1:]]
        is_list = (
            numbers and numbers[0] in (1, 2) and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
        )
        yield from pieces if is_list and fold(pieces[0]) else [line]


def _is_sentence(line: str) -> bool:
    words = len(line.split())
    ending = line.rstrip("*_ ")[-1:]
    return (
        line.startswith("#")
        or words > _MOST_WORDS_IN_A_NAME
        or ending in "!?:"
        or (ending == "." and words > 2)
    )
