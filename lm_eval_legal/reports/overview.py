"""The top of a report: every model on each benchmark and kind of task, and what it cost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from lm_eval_legal.protocol.record import Cost
from lm_eval_legal.reports.checkpoints import curve_of
from lm_eval_legal.reports.compare import Board, Standing
from lm_eval_legal.reports.leaderboards import all_remarks, explained_marks, importance, marked
from lm_eval_legal.reports.systems import Column, System, column_of
from lm_eval_legal.reports.tables import Chart, Question, Section, Table, Value, figure, unit_of, with_numbers

# A chart whose costs differ by more than this factor has a logarithmic axis.
_WIDE_RANGE = 20


def overview(columns: Sequence[Board]) -> Section:
    standings: dict[System, dict[int, Standing]] = defaultdict(dict)
    for place, board in enumerate(columns):
        for standing in board.everyone:
            standings[standing.system][place] = standing
    # The checkpoints of one model stand together, in the order of their steps, where its best one would.
    curves = {system: curve_of(next(iter(own.values()))) for system, own in standings.items()}
    ranked = sorted(standings, key=lambda system: _order(list(standings[system].values())))
    first = {curves[system][0]: place for place, system in reversed(list(enumerate(ranked)))}
    rows = {
        one: standings[one]
        for one in sorted(ranked, key=lambda one: (first[curves[one][0]], curves[one][1] or 0))
    }
    charts = [chart for board in columns for chart in _cost_chart(board)]
    return Section(Question.WHICH, "Overview", [_scores(columns, rows), _costs(rows)], charts)


def main_boards(boards: Sequence[Board]) -> list[Board]:
    """Chooses the largest boards that show every result, and one that most models share if that is another."""
    chosen: list[Board] = []
    shown: set[tuple[System, Column]] = set()
    for board in boards:
        has = {(standing.system, column) for standing in board.everyone for column in board.columns}
        if has - shown:
            chosen.append(board)
            shown |= has
    for board in list(chosen):
        parts = [one for one in boards if set(one.columns) <= set(board.columns)]
        shared = max(parts, key=lambda one: (len(one.everyone), len(one.columns)))
        if not any(one is shared for one in chosen):
            chosen.append(shared)
    return sorted(chosen, key=importance)


def _order(standings: Sequence[Standing]) -> tuple[int, float, System]:
    """Puts first the systems that have run most, and among those the one furthest above the baselines."""
    margins = [standing.margin for standing in standings if not standing.contradictions]
    return -len(margins), -fmean(margins or [0]), standings[0].system


def _heading(board: Board, said_already: Sequence[str] = ()) -> str:
    count = len(board.columns)
    part = [f"{count} of {board.group_size} tasks"] if board.group_size not in (None, count) else []
    remarks = [remark for remark in all_remarks(board) if remark not in said_already]
    return f"{board.name} {board.kind.title} ({', '.join([board.metric, *part, *remarks])})"


def _scores(columns: Sequence[Board], rows: dict[System, dict[int, Standing]]) -> Table:
    widest = max((one.margin for board in columns for one in board.standings), default=0)

    def cell(standing: Standing | None) -> str | Value:
        if not standing or standing.contradictions:
            return Value(marked(standing)) if standing else ""
        gap = figure(standing.results[0].headline, standing.score - standing.baseline, signed=True)
        return Value(f"{marked(standing)} ({gap})", standing.margin / widest if standing.margin > 0 else None)

    common = [one for one in all_remarks(columns[0]) if all(one in all_remarks(board) for board in columns)]
    headings = [_heading(board, common) for board in columns]
    lines: list[list[str | Value]] = [
        [system.model, system.protocol, *(cell(own.get(place)) for place in range(len(columns)))]
        for system, own in rows.items()
    ]
    return Table(
        "Scores against the baseline" + (f" ({', '.join(common)})" if common else ""),
        ["Model", "Protocol", *with_numbers(headings)],
        lines,
        f"Scores are in {', or '.join(dict.fromkeys(unit_of(board.metric) for board in columns))}. In brackets is the "
        f"gap to the baseline, which is the best rule that needs no model. {explained_marks(lines)}",
        [["baseline", "", *(figure(board.metric, board.baseline) for board in columns)]],
    )


def _costs(rows: dict[System, dict[int, Standing]]) -> Table:
    lines: list[list[str | Value]] = []
    for system, own in rows.items():
        results = {column_of(result): result for standing in own.values() for result in standing.results}
        cost = Cost.total([result.record.cost for result in results.values()])
        if cost != Cost():
            counts = (sum(result.size for result in results.values()), cost.tokens_read, cost.tokens_written)
            seconds = "" if cost.seconds is None else Value(_seconds(cost.seconds))
            lines.append(
                [
                    system.model,
                    system.protocol,
                    *("" if n is None else Value(f"{n:,}") for n in counts),
                    seconds,
                ]
            )
    note = (
        "These are totals for the documents of each row. Tokens read count every prompt in full, before any prefix "
        "cache. Run time is the wait for replies on the run's own hardware, without loading the model. An empty "
        "cell is unknown, as the time is for a run that was resumed from a cache."
    )
    header = ["Model", "Protocol", "Documents", "Tokens read", "Tokens written", "Run time, seconds"]
    return Table("Cost", header, lines, note)


def _seconds(seconds: float) -> str:
    return f"{seconds:,.0f}" if seconds >= 10 else f"{seconds:.2f}"


def _cost_chart(board: Board) -> Iterator[Chart]:
    """Sets the score against run time, or against tokens where more systems know those."""
    costs = {str(standing): (standing.cost, standing.score) for standing in board.standings}
    by_time = {name: [(cost.seconds, score)] for name, (cost, score) in costs.items() if cost.seconds}
    by_tokens = {
        name: [(float(cost.tokens_read + (cost.tokens_written or 0)), score)]
        for name, (cost, score) in costs.items()
        if cost.tokens_read
    }
    unit, series = max(
        ("run time, seconds", by_time), ("tokens read and written", by_tokens), key=lambda axis: len(axis[1])
    )
    if len(series) > 1:
        spent = [points[0][0] for points in series.values()]
        yield Chart(
            f"Score against cost on {_heading(board)}",
            unit,
            board.metric,
            series,
            log_x=min(spent) > 0 and max(spent) > _WIDE_RANGE * min(spent),
            baseline=board.baseline,
        )
