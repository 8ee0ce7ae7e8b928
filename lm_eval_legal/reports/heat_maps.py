"""Heat maps of model × language and model × cell."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lm_eval_legal.reports.boards import Board, Standing
from lm_eval_legal.reports.rankings import departures
from lm_eval_legal.reports.tables import Table, Value, percent


def heat_maps(boards: Sequence[Board]) -> Iterator[Table]:
    families: dict[str, list[Board]] = defaultdict(list)
    for board in boards:
        spec = board.entries[0].spec
        if board.group_size is None and not spec.made_up:
            family = "Model × cell" if spec.cell else f"Model × language, {board.name.rpartition('_')[0]}"
            families[", ".join([family, *departures(board)])].append(board)
    for name, columns in families.items():
        scores = [
            {
                standing.system: standing
                for standing in sorted(board.standings, key=lambda one: one.entries[0].recency)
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
    marks = ("*" if standing.rank == 1 else "") + (
        "†" if "fitted" in standing.entries[0].signature.protocol_fields else ""
    )
    return Value(f"{percent(standing.score)}{marks}", shade=standing.score / best)


def _column_names(columns: Sequence[Board]) -> list[str]:
    """Scores on different data get columns of their own."""
    names = [
        board.name.removeprefix("mlb_") if board.entries[0].spec.cell else str(board.entries[0].spec.language)
        for board in columns
    ]
    return [
        name if names.count(name) == 1 else f"{name} ({' '.join(board.columns[0][1].split(',')[1:3])})"
        for name, board in zip(names, columns, strict=True)
    ]
