"""Shows the checkpoints of one model as a curve: score against step, by benchmark and by language."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lm_eval_legal.reports.compare import Board, Standing
from lm_eval_legal.reports.leaderboards import column_names, families, mean_figure, title
from lm_eval_legal.reports.runs import Run
from lm_eval_legal.reports.tables import Chart, Question, Section, Table, Value, figure, span, unit_of
from lm_eval_legal.scoring.metrics import BPB

_STEP = re.compile(
    r"""(?<![a-z]) (?:(?:global_?)?steps?|checkpoint|ckpt|iter(?:ation)?) [-_=]?
        (?P<named>\d{1,12}(?:\.\d+)?) (?P<scale>[km](?![a-z]))?  # checkpoint-500, iter_0002000, step-50K
        (?: [-_] (?:tokens?[-_]?)? \d+(?:\.\d+)?[kmbt] (?![a-z]) )?     # step1000-tokens4B
      | (?<![a-z0-9.]) (?P<before>\d{1,12}) (?P<scale_before>[km])? [-_]?steps?\b  # 500-steps
      | (?:^|(?<=/)) (?P<bare>\d{1,9}) (?=/?$)                    # runs/10000
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SCALES = {"": 1, "k": 10**3, "m": 10**6}
# The step is looked for in these model arguments, and then in the name.
_ARGUMENTS = ("revision", "subfolder", "peft", "lora_local_path", "delta")

# A model apart from its step, and its protocol.
Curve = tuple[str, str]


def checkpoint_of(run: Run) -> tuple[str, int | None]:
    """Gives a run's model with a * in the place of its step, and that step."""
    arguments = run.identity.arguments
    places = {name: arguments[name] for name in _ARGUMENTS if name in arguments} | {"": run.model_name}
    for name, text in places.items():
        if found := list(_STEP.finditer(text)):
            step = found[-1]
            scale = _SCALES[(step["scale"] or step["scale_before"] or "").lower()]
            starred = f"{text[: step.start()]}*{text[step.end() :]}"
            # The tokenizer is often loaded from the checkpoint too.
            same = {key: starred if value == text else value for key, value in arguments.items()}
            whole = replace(
                run,
                model_name=run.model_name if name else starred,
                identity=replace(run.identity, arguments=same),
            )
            return whole.model, round(float(step["named"] or step["before"] or step["bare"]) * scale)
    return run.model, None


def curve_of(standing: Standing) -> tuple[Curve, int | None]:
    model, step = checkpoint_of(standing.results[0].run)
    return (model, standing.system.protocol), step


def checkpoints(boards: Sequence[Board], main_boards: Sequence[Board]) -> Section:
    parts = [*map(_by_benchmark, main_boards), *_by_language(boards)]
    return Section(
        Question.WHICH,
        "Checkpoints",
        [table for table, _ in parts],
        [chart for _, chart in parts if chart.series],
    )


def _curves(board: Board) -> dict[Curve, list[tuple[int, Standing]]]:
    """Gives each curve that has two steps or more, in their order."""
    points = defaultdict(list)
    for standing in board.standings:
        curve, step = curve_of(standing)
        if step is not None:
            points[curve].append((step, standing))
    return {
        curve: sorted(own, key=lambda point: point[0])
        for curve, own in sorted(points.items())
        if len({step for step, _ in own}) > 1
    }


def _by_benchmark(board: Board) -> tuple[Table, Chart]:
    curves, name = _curves(board), f"Score against step on {title(board)}"
    has_bits = board.metric != BPB and any(mean_figure(one, BPB) for own in curves.values() for _, one in own)
    rows: list[list[str | Value]] = [
        [
            model,
            standing.protocol,
            Value(str(step)),
            figure(board.metric, standing.score),
            Value(span(board.metric, standing.interval)),
            *([mean_figure(standing, BPB)] if has_bits else []),
        ]
        for (model, _), points in curves.items()
        for step, standing in points
    ]
    header = ["Model", "Protocol", "Step", board.metric, "95% interval", *([BPB] if has_bits else [])]
    series = {", ".join(curve): points for curve, points in curves.items()}
    return Table(name, header, rows, f"{board.metric} in {unit_of(board.metric)}."), _chart(
        name, board, series
    )


def _by_language(boards: Sequence[Board]) -> Iterator[tuple[Table, Chart]]:
    """Yields a table and a chart for each curve in each heat map, with its languages or cells side by side."""
    for family, columns in families(boards).items():
        by_curve: dict[tuple[Curve, str], dict[str, list[tuple[int, Standing]]]] = defaultdict(dict)
        for column, board in zip(column_names(columns), columns, strict=True):
            for curve, points in _curves(board).items():
                by_curve[curve, board.metric][column] = points
        for (curve, metric), series in by_curve.items():
            if len(series) < 2:
                continue
            name = f"{family.replace('Model', 'Step', 1)}: {metric} of {', '.join(curve)}"
            by_step = [dict(points) for points in series.values()]
            rows: list[list[str | Value]] = [
                [Value(str(step)), *(_with_interval(metric, own.get(step)) for own in by_step)]
                for step in sorted({step for own in by_step for step in own})
            ]
            board = next(board for board in columns if board.metric == metric)
            note = f"{metric} in {unit_of(metric)}, with its 95% interval."
            yield Table(name, ["Step", *series], rows, note), _chart(name, board, series)


def _with_interval(metric: str, standing: Standing | None) -> str | Value:
    return Value(f"{figure(metric, standing.score)} ({span(metric, standing.interval)})") if standing else ""


def _chart(name: str, board: Board, series: dict[str, list[tuple[int, Standing]]]) -> Chart:
    return Chart(
        name,
        "step",
        board.metric,
        {label: [(step, one.score) for step, one in points] for label, points in series.items()},
        intervals={label: [one.interval for _, one in points] for label, points in series.items()},
    )
