"""The analyses of the Multi-Legal-Bench paper, for a user's own models."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lm_eval_legal.progress import progress
from lm_eval_legal.reports.boards import Board, Standing
from lm_eval_legal.reports.rankings import title
from lm_eval_legal.reports.tables import Chart, Section, Table, Value, percent, span
from lm_eval_legal.reports.training_effects import label_bands, language_transfer
from lm_eval_legal.scoring.statistics import SIGNIFICANT

_PAIRED = ["Difference", "95% interval", "Verdict"]


def analyses(boards: Sequence[Board], headline_boards: Sequence[Board]) -> Section:
    parts = [_size(headline_boards), _fertility(boards)]
    tables = [_few_shot_gain(boards), _transfer(boards), *(table for table, _ in parts)]
    tables += [label_bands(headline_boards), *language_transfer(boards)]
    return Section("Analyses", tables, [chart for _, charts in parts for chart in charts])


def _few_shot_gain(boards: Sequence[Board]) -> Table:
    rows: list[list[str | Value]] = [
        [
            title(board),
            few.system.model,
            few.protocol,
            percent(zero.score),
            percent(few.score),
            *_paired(board, few, zero),
        ]
        for board in progress(boards, "Comparing examples")
        for zero in board.standings
        for few in board.standings
        if zero.system.shots == 0 < few.system.shots
        and _apart_from_examples(zero) == _apart_from_examples(few)
    ]
    return Table("Few-shot gain", ["Task", "Model", "Protocol", "Zero-shot", "Few-shot", *_PAIRED], rows)


def _apart_from_examples(standing: Standing) -> object:
    setup = dict(standing.system.setup) | {"shots": "", "example_chars": ""}
    return standing.system.model, setup | {"prompt": setup["prompt"].replace("turns", "chat")}


def _transfer(boards: Sequence[Board]) -> Table:
    natives = {board.columns[0]: board for board in boards if board.group_size is None}
    rows: list[list[str | Value]] = []
    for (_, data), board in natives.items():
        spec = board.entries[0].spec
        if spec.examples_from and (native_board := natives.get((f"mlb_{spec.cell}", data))):
            rows += [
                [
                    str(spec.cell),
                    own.system.model,
                    own.protocol,
                    percent(own.score),
                    percent(foreign.score),
                    *_paired(board, foreign, own),
                ]
                for foreign in board.standings
                for own in native_board.standings
                if own.system == foreign.system and own.system.shots
            ]
    header = ["Cell", "Model", "Protocol", "Native", "Ukrainian", *_PAIRED]
    return Table(
        "Ukrainian against native examples",
        header,
        rows,
        "The Ukrainian examples come with an English instruction.",
    )


def _paired(board: Board, one: Standing, other: Standing) -> list[str | Value]:
    gap = percent(one.score - other.score, signed=True)
    if not (board.design and one.samples and other.samples):
        return [gap, "", "no samples"]
    differences = [ours - theirs for ours, theirs in zip(one.values, other.values, strict=True)]
    p = board.design.p_values([one.values, other.values])[0, 1]
    verdict = "tie" if p >= SIGNIFICANT else "gain" if one.score > other.score else "loss"
    return [gap, Value(span(board.design.interval(differences, of_differences=True))), verdict]


def _size(boards: Sequence[Board]) -> tuple[Table, list[Chart]]:
    rows: list[list[str | Value]] = []
    charts = []
    for board in boards:
        sized = sorted(_with_size(board), key=lambda pair: pair[0])
        if len({size for size, _ in sized}) > 1:
            series = defaultdict(list)
            for size, standing in sized:
                rows.append(
                    [
                        title(board),
                        standing.system.model,
                        standing.protocol,
                        Value(f"{size / 1e9:.3g}"),
                        percent(standing.score),
                    ]
                )
                series[standing.system.protocol].append((size / 1e9, 100 * standing.score))
            charts.append(
                Chart(f"Size on {title(board)}", "billions of parameters", board.metric, series, log_x=True)
            )
    note = "Where the back end records no count, it is read from the model's name."
    return Table(
        "Score against model size", ["Task", "Model", "Protocol", "Billions", "Score"], rows, note
    ), charts


def _with_size(board: Board) -> Iterator[tuple[float, Standing]]:
    return ((size, standing) for standing in board.standings if (size := standing.entries[0].file.parameters))


def _fertility(boards: Sequence[Board]) -> tuple[Table, list[Chart]]:
    """As in the paper, over zero-shot classification cells."""
    rows: list[list[str | Value]] = []
    series = defaultdict(list)
    for board in boards:
        if board.group_size is None and board.metric == "acc" and len(board.entries[0].record["labels"]) > 1:
            for standing in board.standings:
                if not standing.system.shots and (fertility := standing.entries[0].record["fertility"]):
                    rows.append(
                        [
                            board.name,
                            standing.system.model,
                            standing.protocol,
                            Value(f"{fertility:.2f}"),
                            percent(standing.score),
                        ]
                    )
                    series[standing.system.model].append((fertility, 100 * standing.score))
    points = [point for line in series.values() for point in line]
    note = "Fertility is tokens per word, on the first 20 documents of a cell."
    if len(points) > 2 and all(len(set(axis)) > 1 for axis in zip(*points, strict=True)):
        from scipy.stats import pearsonr

        r, p = pearsonr(*zip(*points, strict=True))
        note += f" Pearson r = {r:.2f}, p = {p:.2f}, n = {len(points)}; the paper found r = -0.27, p = 0.14, n = 71."
    name = "Fertility against accuracy"
    charts = [Chart(name, "tokens per word", "acc", series)] if len(points) > 1 else []
    return Table(
        name, ["Cell", "Model", "Protocol", "Fertility", "acc"], rows if charts else [], note
    ), charts
