"""One task up close: confusions, labels and the worst replies."""

from collections.abc import Iterator
from typing import Any

from lm_eval_legal.reports.compare import Board, Standing
from lm_eval_legal.reports.leaderboards import leaderboard, pairs, title
from lm_eval_legal.reports.samples import Samples
from lm_eval_legal.reports.tables import Question, Section, Table, Value, percent
from lm_eval_legal.scoring.metrics import BPB

_MOST_CLASSES = 25
_LABELS_SHOWN = 20


def details(board: Board) -> Section:
    tables = [leaderboard(board, all_metrics=True), pairs(board)]
    names = board.results[0].record.labels
    if board.metric == BPB:
        return Section(Question.WHY, title(board), tables, is_folded=True)
    if board.kind.has_classes and 1 < len(names) <= _MOST_CLASSES:
        tables += [_confusion(standing, samples, list(names)) for standing, samples in _sampled(board)]
    elif len(names) > 1:
        tables.append(_per_label(board, names))
    worst: list[list[str | Value]] = [
        [
            str(standing),
            bad["id"],
            percent(bad["score"]),
            "; ".join(names.get(label, label) for label in bad["gold"]),
            bad["reply"],
        ]
        for standing, samples in _sampled(board)
        for bad in samples.worst
    ]
    tables.append(Table("Worst replies", ["Model", "Document", board.metric, "Gold", "Reply"], worst))
    return Section(Question.WHY, title(board), tables, is_folded=True)


def label_scores(samples: Samples) -> dict[str, dict[str, Any]]:
    """Gives each label's F1. A ranking answers a label if it is within the first R ranks."""
    return {
        label: {"gold": count, "f1": 2 * samples.correct[label] / (count + samples.answered[label])}
        for label, count in sorted(samples.gold.items(), key=lambda item: (-item[1], item[0]))
    }


def _sampled(board: Board) -> Iterator[tuple[Standing, Samples]]:
    return ((standing, standing.samples[0]) for standing in board.standings if standing.samples)


def _confusion(standing: Standing, samples: Samples, labels: list[str]) -> Table:
    rows: list[list[str | Value]] = [
        [
            gold,
            *(
                Value(str(count := samples.confusion[gold, answer]), count / samples.gold[gold])
                for answer in (*labels, None)
            ),
        ]
        for gold in labels
        if samples.gold[gold]
    ]
    return Table(f"Confusions of {standing}", ["Gold, by answer", *labels, "unparsed"], rows)


def _per_label(board: Board, names: dict[str, str]) -> Table:
    scores = [(standing, label_scores(samples)) for standing, samples in _sampled(board) if samples.gold]
    frequent = list(scores[0][1].items())[:_LABELS_SHOWN] if scores else []
    rows: list[list[str | Value]] = [
        [
            names.get(label, label),
            Value(str(first["gold"])),
            *(Value(str(percent(f1)), f1) for f1 in (own.get(label, {}).get("f1", 0) for _, own in scores)),
        ]
        for label, first in frequent
    ]
    note = "F1 within the first R ranks, where R is a document's number of gold labels. The JSON has every label."
    return Table(
        "The most frequent labels",
        ["Label", "Documents", *(str(standing) for standing, _ in scores)],
        rows,
        note,
    )
