"""The tables that rank models: leaderboards, the differences between their rows, and heat maps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from lm_eval_legal.catalog import KINDS
from lm_eval_legal.io.reading import read_yaml
from lm_eval_legal.reports.compare import Board, Standing
from lm_eval_legal.reports.tables import Table, Value, figure, span, unit_of
from lm_eval_legal.scoring.metrics import BPB
from lm_eval_legal.text import digest

_BENCHMARKS = [kind.benchmark for kind in KINDS]
_MARKS = {
    "*": "the best of a column, and its ties",
    "†": "documents were shortened to fit the window",
    "?": "submitted and not verified",
    "✗": "contradicted by its own samples",
}


def title(board: Board) -> str:
    mean = (
        [f"mean {board.metric} of {len(board.columns)} of its {board.group_size} tasks"]
        if board.group_size
        else []
    )
    size = f"{sum(result.size for result in board.results):,} documents"
    return f"{board.name} ({', '.join([*mean, size, *all_remarks(board)])})"


def all_remarks(board: Board) -> list[str]:
    return ["a subset", *board.remarks] if board.is_subset else list(board.remarks)


def importance(board: Board) -> tuple[bool, bool, int]:
    """Sorts the official data first, and whole benchmarks before parts of them."""
    return not board.is_official, bool(board.results[0].spec.keep), _BENCHMARKS.index(board.kind.benchmark)


def view(board: Board) -> dict[str, str]:
    """Names a task's board in a link. One task may have been run on several sets of documents."""
    return {"task": board.name, "data": digest(str(board.columns[0][1]), 4)}


def leaderboard(board: Board, all_metrics: bool = False) -> Table:
    def everywhere(metric: str) -> bool:
        return all(metric in result.scores for standing in board.everyone for result in standing.results)

    def anywhere(metric: str) -> bool:
        return any(result.scores.get(metric) for standing in board.everyone for result in standing.results)

    figures = published(board)
    others = [
        one for one in board.kind.other_metrics if all_metrics or one in [line["metric"] for line in figures]
    ]
    others = list(filter(everywhere, [*others, "unparsed"])) + (
        [BPB] if board.metric != BPB and anywhere(BPB) else []
    )
    others += [metric for metric in ("truncated", "failed") if everywhere(metric) and anywhere(metric)]
    others += filter(everywhere, ["cut"])
    rows: list[list[str | Value]] = [
        [
            f"{standing.rank}{'=' if standing.tied else ''}" if standing.rank else "none",
            standing.system.model,
            figure(board.metric, standing.score),
            _interval(board, standing) if standing.rank else "",
            figure(board.metric, standing.baseline),
            *(mean_figure(standing, metric) for metric in others),
            remarks(standing),
        ]
        for standing in board.everyone
    ]
    columns = [board.metric, "95% interval", "Baseline", *others]
    references: list[list[str | Value]] = [
        [
            "",
            line["system"],
            *(Value(line["score"]) if column == line["metric"] else "" for column in columns),
            f"published, other prompts: {line['source']}",
        ]
        for line in figures
        if line["metric"] in columns
    ]
    data = board.columns[0][1] if board.group_size is None else ", ".join(task for task, _ in board.columns)
    note = f"Baseline: {board.baseline_name}. Data: {data}."
    return Table(title(board), ["Rank", "Model", *columns, "Protocol"], rows, note, references)


def _interval(board: Board, standing: Standing) -> Value:
    bar = None if board.metric == BPB else (*standing.interval, standing.baseline)
    return Value(span(board.metric, standing.interval), bar=bar)


def mean_figure(standing: Standing, metric: str) -> str | Value:
    has_metric = all(metric in result.scores for result in standing.results)
    return figure(metric, standing.mean(metric)) if has_metric else ""


def remarks(standing: Standing) -> str:
    """Gives a standing's protocol, with all that its reader should know."""
    parts = [standing.protocol, *dict.fromkeys(result.remark for result in standing.results if result.remark)]
    if standing.repeats > 1:
        parts.append(f"latest of {standing.repeats} runs")
    if contradictions := standing.contradictions:
        parts.append(f"NOT RANKED, contradicted: {contradictions[0]}")
    elif not standing.samples:
        parts.append("no samples, so no paired test")
    return "; ".join(parts)


def published(board: Board) -> list[dict[str, str]]:
    """Lists the published figures, if the board has the documents that they are about."""
    return [
        {
            "system": system,
            "metric": paper.get("metric", board.metric),
            "score": " to ".join(f"{x:.1f}" for x in (score if isinstance(score, list) else [score])),
            "source": paper["source"],
        }
        for paper in (_papers() if board.is_official and board.metric != BPB else ())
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
        gap = figure(board.metric, board.standings[row].score - board.standings[column].score, signed=True)
        verdict = "" if board.differ(row, column) else ", tie"
        return Value(f"{gap} (p {'< 0.001' if p < 0.001 else f'= {p:.3f}'}{verdict})")

    if not board.p_values:
        return Table("", [], [])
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
        rows,
        note,
    )


def families(boards: Sequence[Board]) -> dict[str, list[Board]]:
    """Sorts the boards of single tasks into those that share a heat map, by its title."""
    by_title: dict[str, list[Board]] = defaultdict(list)
    for board in sorted(boards, key=importance):
        spec = board.results[0].spec
        if board.group_size is None and not spec.made_up:
            family, _ = board.kind.heat_map_place(spec)
            by_title[", ".join([family, *all_remarks(board)])].append(board)
    return by_title


def heat_maps(boards: Sequence[Board]) -> Iterator[Table]:
    for name, columns in families(boards).items():
        scores = [{standing.system: standing for standing in board.everyone} for board in columns]
        systems = sorted({system for column in scores for system in column})
        if len(systems) == len(columns) == 1:
            continue
        best = (
            max(
                (standing.score for board in columns if board.metric != BPB for standing in board.standings),
                default=0,
            )
            or 1
        )
        rows: list[list[str | Value]] = [
            [
                system.model,
                system.protocol,
                *(_shaded(board, own.get(system), best) for board, own in zip(columns, scores, strict=True)),
            ]
            for system in systems
        ]
        baseline: list[str | Value] = [
            "baseline",
            "",
            *(figure(board.metric, board.baseline) for board in columns),
        ]
        units = "; ".join(
            f"{metric} in {unit_of(metric)}" for metric in sorted({one.metric for one in columns})
        )
        note = f"{units}. {explained_marks(rows)}"
        yield Table(name, ["Model", "Protocol", *column_names(columns)], rows, note, [baseline])


def marked(standing: Standing) -> str:
    """Writes a score with its marks."""
    if standing.contradictions:
        return "✗"
    applies = {
        "*": standing.rank == 1,
        "†": any(result.protocol.fitted for result in standing.results),
        "?": any(result.is_unverified for result in standing.results),
    }
    return str(figure(standing.results[0].headline, standing.score)) + "".join(filter(applies.get, applies))


def explained_marks(rows: Sequence[Sequence[str | Value]]) -> str:
    used = "".join(cell.text for row in rows for cell in row if isinstance(cell, Value))
    return " ".join(f"{mark} {meaning}." for mark, meaning in _MARKS.items() if mark in used)


def _shaded(board: Board, standing: Standing | None, best: float) -> str | Value:
    if not standing:
        return ""
    if standing.contradictions:
        return Value(marked(standing))
    if board.metric == BPB:
        shade, explained = board.standings[0].score / (standing.score or 1), None
    else:
        shade, explained = (
            standing.score / best,
            view(board) | {"a": str(standing)} if standing.samples else None,
        )
    return Value(marked(standing), shade=shade, view=explained)


def column_names(columns: Sequence[Board]) -> list[str]:
    """Names the columns, and tells apart those of one task on different data."""
    names = [board.kind.heat_map_place(board.results[0].spec)[1] for board in columns]
    return [
        name if names.count(name) == 1 else f"{name} ({str(board.columns[0][1]).replace(',', ' ')})"
        for name, board in zip(names, columns, strict=True)
    ]
