"""Leaderboards, and the differences between their rows."""

from functools import cache
from pathlib import Path
from typing import Any

from lm_eval_legal.documents import BUILT, MADE_UP
from lm_eval_legal.files import read_yaml
from lm_eval_legal.reports.boards import Board, Standing
from lm_eval_legal.reports.tables import Table, Value, percent, span

_OTHER_METRICS = {
    "mrp": ("p_at_5", "r_at_5", "ndcg_at_5", "invalid"),
    "acc": ("macro_f1", "acc_harmonised"),
    "f1": ("precision", "recall", "f1_exact"),
}


def title(board: Board) -> str:
    mean = (
        [f"mean {board.metric} of {len(board.columns)} of its {board.group_size} tasks"]
        if board.group_size
        else []
    )
    size = f"{sum(entry.size for entry in board.entries):,} documents"
    return f"{board.name} ({', '.join([*mean, size, *departures(board)])})"


def departures(board: Board) -> list[str]:
    """How its documents differ from the benchmark's test set."""
    subset = ["a subset"] if any(entry.signature.is_subset for entry in board.entries) else []
    records = [entry.record for entry in board.entries]
    places = {record["origin"]["location"] for record in records if not record["origin"]["official"]}
    return [*subset, *sorted({record["split"] for record in records} - {"test"}), *sorted(places)]


def leaderboard(board: Board, all_metrics: bool = False) -> Table:
    def everywhere(metric: str) -> bool:
        return all(metric in entry.scores for standing in board.standings for entry in standing.entries)

    def anywhere(metric: str) -> bool:
        return any(entry.scores.get(metric) for standing in board.standings for entry in standing.entries)

    others = list(filter(everywhere, [*(_OTHER_METRICS[board.metric] if all_metrics else ()), "unparsed"]))
    others += [metric for metric in ("truncated", "failed") if everywhere(metric) and anywhere(metric)]
    others += filter(everywhere, ["cut"])
    rows: list[list[str | Value]] = [
        [
            f"{standing.rank}{'=' if standing.tied else ''}",
            standing.system.model,
            percent(standing.score),
            Value(span(standing.interval), bar=(*standing.interval, board.baseline)),
            percent(board.baseline),
            *(percent(standing.mean(metric)) for metric in others),
            _remarks(standing, board),
        ]
        for standing in board.standings
    ]
    blanks = [""] * (2 + len(others))
    references: list[list[str | Value]] = [
        ["", line["system"], Value(line["score"]), *blanks, f"published, other prompts: {line['source']}"]
        for line in published(board)
    ]
    data = board.columns[0][1] if board.group_size is None else ", ".join(task for task, _ in board.columns)
    note = f"Baseline: {board.baseline_name}. Data: {data}."
    return Table(
        title(board),
        ["Rank", "Model", board.metric, "95% interval", "Baseline", *others, "Protocol"],
        rows,
        note,
        references,
    )


def _remarks(standing: Standing, board: Board) -> str:
    remarks = [standing.protocol]
    if board.group_size is None:
        # Two rows may differ only in what the setup leaves out.
        twins = [other for other in board.standings if other.system.chosen == standing.system.chosen]
        if len({_budgets(other) for other in twins}) > 1 or len({one.system for one in twins}) < len(twins):
            remarks = [standing.entries[0].signature.protocol.replace(",", ", ")]
    if standing.repeats > 1:
        remarks.append(f"latest of {standing.repeats} runs")
    if not standing.samples:
        remarks.append("no samples, so no paired test")
    return "; ".join(remarks)


def _budgets(standing: Standing) -> tuple[str | None, ...]:
    fields = standing.entries[0].signature.protocol_fields
    return tuple(fields.get(name) for name in ("reply", "fitted", "example_chars", "thinking"))


def published(board: Board) -> list[dict[str, str]]:
    """Not for built or made-up data, which share no more than a name with the benchmark."""
    if board.entries[0].record["origin"]["location"] in (BUILT, MADE_UP):
        return []
    return [
        {
            "system": system,
            "score": " to ".join(f"{x:.1f}" for x in (score if isinstance(score, list) else [score])),
            "source": paper["source"],
        }
        for paper in _papers()
        for system, score in paper["scores"].get(board.name, {}).items()
    ]


@cache
def _papers() -> list[dict[str, Any]]:
    return read_yaml(Path(__file__).with_name("published.yaml"))


def pairs(board: Board) -> Table:
    """Each row minus each column, numbered as on the leaderboard."""

    def cell(row: int, column: int) -> str | Value:
        if (p := board.p_values.get((row, column))) is None:
            return ""
        gap = percent(board.standings[row].score - board.standings[column].score, signed=True)
        verdict = "" if board.differ(row, column) else ", tie"
        return Value(f"{gap} (p {'< 0.001' if p < 0.001 else f'= {p:.3f}'}{verdict})")

    places = range(len(board.standings))
    rows: list[list[str | Value]] = [
        [
            f"#{row + 1} {standing.system.model}, {standing.protocol}",
            *(cell(row, column) for column in places[1:]),
        ]
        for row, standing in enumerate(board.standings[:-1])
    ]
    last = board.standings[-1]
    note = f"Row minus column, on the same documents. #{len(places)} is {last.system.model}, {last.protocol}."
    return Table(
        f"Differences on {title(board)}",
        ["Model", *(f"#{n + 1}" for n in places[1:])],
        rows if board.p_values else [],
        note,
    )
