"""The tables that rank models: leaderboards, the differences between their rows, and heat maps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from lm_eval_legal.io.reading import read_yaml
from lm_eval_legal.protocol.documents import BUILT, MADE_UP
from lm_eval_legal.reports.compare import Board, Standing
from lm_eval_legal.reports.tables import Table, Value, percent, span


def title(board: Board) -> str:
    mean = (
        [f"mean {board.metric} of {len(board.columns)} of its {board.group_size} tasks"]
        if board.group_size
        else []
    )
    size = f"{sum(result.size for result in board.results):,} documents"
    return f"{board.name} ({', '.join([*mean, size, *departures(board)])})"


def departures(board: Board) -> list[str]:
    """Says how a board's documents differ from the benchmark's test set."""
    subset = ["a subset"] if any(result.record.data.is_subset for result in board.results) else []
    records = [result.record for result in board.results]
    places = {record.origin.location for record in records if not record.origin.official}
    return [*subset, *sorted({record.split for record in records} - {"test"}), *sorted(places)]


def leaderboard(board: Board, all_metrics: bool = False) -> Table:
    def everywhere(metric: str) -> bool:
        return all(metric in result.scores for standing in board.standings for result in standing.results)

    def anywhere(metric: str) -> bool:
        return any(result.scores.get(metric) for standing in board.standings for result in standing.results)

    others = list(filter(everywhere, [*(board.kind.other_metrics if all_metrics else ()), "unparsed"]))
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
            remarks = [str(standing.results[0].protocol).replace(",", ", ")]
    if standing.repeats > 1:
        remarks.append(f"latest of {standing.repeats} runs")
    if not standing.samples:
        remarks.append("no samples, so no paired test")
    return "; ".join(remarks)


def _budgets(standing: Standing) -> object:
    protocol = standing.results[0].protocol
    return protocol.reply, protocol.fitted, protocol.example_chars, protocol.thinking


def published(board: Board) -> list[dict[str, str]]:
    """Lists the published figures. Built and made-up data share only a name with the benchmark."""
    if board.results[0].record.origin.location in (BUILT, MADE_UP):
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
    """Gives each row minus each column, numbered as on the leaderboard."""

    def cell(row: int, column: int) -> str | Value:
        if (p := board.p_values.get((row, column))) is None:
            return ""
        gap = percent(board.standings[row].score - board.standings[column].score, signed=True)
        verdict = "" if board.differ(row, column) else ", tie"
        return Value(f"{gap} (p {'< 0.001' if p < 0.001 else f'= {p:.3f}'}{verdict})")

    places = range(len(board.standings))
    rows: list[list[str | Value]] = [
        [
            f"#{row + 1} {standing}",
            *(cell(row, column) for column in places[1:]),
        ]
        for row, standing in enumerate(board.standings[:-1])
    ]
    last = board.standings[-1]
    note = f"Row minus column, on the same documents. #{len(places)} is {last}."
    return Table(
        f"Differences on {title(board)}",
        ["Model", *(f"#{n + 1}" for n in places[1:])],
        rows if board.p_values else [],
        note,
    )


def heat_maps(boards: Sequence[Board]) -> Iterator[Table]:
    families: dict[str, list[Board]] = defaultdict(list)
    for board in boards:
        spec = board.results[0].spec
        if board.group_size is None and not spec.made_up:
            family, _ = board.kind.heat_map_place(spec)
            families[", ".join([family, *departures(board)])].append(board)
    for name, columns in families.items():
        scores = [
            {
                standing.system: standing
                for standing in sorted(board.standings, key=lambda one: one.results[0].recency)
            }
            for board in columns
        ]
        systems = sorted({system for column in scores for system in column})
        best = max(standing.score for board in columns for standing in board.standings) or 1
        rows: list[list[str | Value]] = [
            [system.model, system.protocol, *(_shaded(column.get(system), best) for column in scores)]
            for system in systems
        ]
        baseline: list[str | Value] = [
            "baseline",
            "",
            *(percent(board.baseline) for board in columns),
        ]
        metrics = " or ".join(sorted({board.metric for board in columns}))
        note = f"{metrics} in percent. * the best of a column, and its ties; † documents shortened to fit."
        yield Table(name, ["Model", "Protocol", *_column_names(columns)], rows, note, [baseline])


def _shaded(standing: Standing | None, best: float) -> str | Value:
    if not standing:
        return ""
    marks = ("*" if standing.rank == 1 else "") + ("†" if standing.results[0].protocol.fitted else "")
    return Value(f"{percent(standing.score)}{marks}", shade=standing.score / best)


def _column_names(columns: Sequence[Board]) -> list[str]:
    """Names the columns, and tells apart those of one task on different data."""
    names = [board.kind.heat_map_place(board.results[0].spec)[1] for board in columns]
    return [
        name if names.count(name) == 1 else f"{name} (rows={data.rows} n={data.size})"
        for name, data in zip(names, (board.results[0].record.data for board in columns), strict=True)
    ]
