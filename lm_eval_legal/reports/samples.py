"""Boils a task's samples down to what a report shows."""

import heapq
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from lm_eval_legal.protocol.classifiers import band_of
from lm_eval_legal.reports.runs import Result, Sample
from lm_eval_legal.scoring.metrics import BPB, CUTOFF, precision_at_5, recall_at_5

_WORST = 3
_REPLY_CHARS = 600

LabelCounts = Mapping[str, int]


@dataclass(frozen=True)
class Samples:
    """What a report needs of a task's samples. The arrays are in the order of `ids`."""

    ids: tuple[str, ...]
    # The headline scores.
    values: np.ndarray
    places: np.ndarray
    is_unparsed: np.ndarray
    is_truncated: np.ndarray
    # How often each label is gold, is answered within the first R ranks, and both.
    gold: Counter[str]
    answered: Counter[str | None]
    correct: Counter[str]
    confusion: Counter[tuple[str, str | None]]
    worst: list[dict[str, Any]]
    # P@5 and R@5 by training frequency, where that is known.
    bands: dict[str, tuple[float, float]]

    @classmethod
    def of(cls, result: Result, given: Iterable[Sample], counts: LabelCounts | None) -> "Samples":
        samples = sorted(given, key=lambda one: one.doc["id"])
        answers = [
            (one.doc["gold"], one.doc["answer"]) for one in samples if one.doc.get("answer") is not None
        ]
        first_ranks = [(gold, answer[: len(gold)]) for gold, answer in answers]
        worst = [
            one
            for one in heapq.nsmallest(_WORST, samples, key=lambda one: one.score)
            if one.score < 1 and result.headline != BPB
        ]
        return cls(
            ids=tuple(sys.intern(one.doc["id"]) for one in samples),
            values=np.array([one.score for one in samples]),
            places=np.array([one.place for one in samples]),
            is_unparsed=np.array([one.is_unparsed for one in samples]),
            is_truncated=np.array([one.is_unparsed and one.doc.get("at_limit", False) for one in samples]),
            gold=Counter(label for gold, _ in first_ranks for label in gold),
            answered=Counter(label for _, answer in first_ranks for label in answer),
            correct=Counter(label for gold, answer in first_ranks for label in answer if label in gold),
            confusion=Counter((gold[0], answer[0]) for gold, answer in answers if result.kind.has_classes),
            bands=band_scores(answers, counts) if counts else {},
            worst=[
                {
                    "id": one.doc["id"],
                    "score": one.score,
                    "gold": one.doc.get("gold", []),
                    "reply": one.reply[:_REPLY_CHARS],
                }
                for one in worst
            ],
        )


def training_counts(
    results: Sequence[Result], read_split: bool, data_dir: Path | None
) -> dict[str, LabelCounts]:
    """Counts the training laws of each label, by level and for all models alike.

    The counts come from the English training split, or else from a trained model's run.
    """
    counts: dict[str, LabelCounts] = {}
    for result in results:
        level, trained = result.spec.level, result.record.training
        if not level or result.spec.made_up:
            continue
        if read_split and level not in counts:
            counts[level] = result.kind.training_counts(result.spec, result.record.labels, data_dir)
        elif not read_split and trained and trained.level == level and not result.run.is_submitted:
            counts[level] = max(
                counts.get(level, {}), trained.label_counts, key=lambda one: sum(one.values())
            )
    return counts


def band_scores(
    rankings: Iterable[tuple[Sequence[str], Sequence[str | None]]], counts: LabelCounts
) -> dict[str, tuple[float, float]]:
    """Gives P@5 and R@5 from (gold, answer) pairs, with only one band's labels taken as gold."""
    scores = defaultdict(list)
    for gold, answer in rankings:
        by_band = defaultdict(set)
        for label in gold:
            by_band[band_of(counts.get(label, 0))].add(label)
        for band, labels in by_band.items():
            hits = [label in labels for label in answer[:CUTOFF]]
            scores[band].append((precision_at_5(hits), recall_at_5(hits, len(labels))))
    return {band: (fmean(p for p, _ in pairs), fmean(r for _, r in pairs)) for band, pairs in scores.items()}
