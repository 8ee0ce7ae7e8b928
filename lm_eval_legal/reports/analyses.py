"""The analyses of the benchmarks' papers, for a user's own models."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev

from scipy import stats

from lm_eval_legal.messages import progress
from lm_eval_legal.protocol.classifiers import BANDS, FREQUENT
from lm_eval_legal.reports.compare import Board, Standing
from lm_eval_legal.reports.leaderboards import title
from lm_eval_legal.reports.tables import Chart, Question, Section, Table, Value, figure, percent, span
from lm_eval_legal.scoring.metrics import BPB, direction
from lm_eval_legal.scoring.statistics import SIGNIFICANT

_PAIRED = ["Difference", "95% interval", "Verdict"]


def analyses(boards: Sequence[Board], headline_boards: Sequence[Board]) -> Section:
    parts = [_size(headline_boards), _fertility(boards)]
    tables = [
        _spread(headline_boards),
        _few_shot_gain(boards),
        _transfer(boards),
        *(table for table, _ in parts),
    ]
    tables += [label_bands(headline_boards), *language_transfer(boards)]
    return Section(
        Question.WHERE, "Analyses", tables, [chart for _, charts in parts for chart in charts], is_folded=True
    )


def _spread(boards: Sequence[Board]) -> Table:
    """Shows how far a model's score moves between runs that differ only in their wording or their examples."""
    rows: list[list[str | Value]] = []
    for board in boards:
        alike = defaultdict(list)
        for standing in board.standings:
            alike[standing.system.apart_from("wording", "example_seed")].append(standing)
        for system, standings in alike.items():
            if len({standing.system for standing in standings}) > 1:
                scores = [standing.score for standing in standings]
                margin = fmean(
                    (high - low) / 2 for low, high in (standing.interval for standing in standings)
                )
                figures = (
                    min(scores),
                    fmean(scores),
                    max(scores),
                    max(scores) - min(scores),
                    stdev(scores),
                    margin,
                )
                rows.append(
                    [
                        title(board),
                        system.model,
                        system.protocol,
                        Value(str(len(scores))),
                        *(figure(board.metric, one) for one in figures),
                    ]
                )
    header = [
        "Task",
        "Model",
        "Protocol",
        "Runs",
        "Lowest",
        "Mean",
        "Highest",
        "Spread",
        "Std. dev.",
        "Sampling ±",
    ]
    note = (
        "Sampling ± is half the width of one run's 95% interval, which covers only the choice of documents. "
        "A gap between two models that is smaller than the spread may turn round with another prompt."
    )
    return Table("Spread over prompts and examples", header, rows, note)


def _few_shot_gain(boards: Sequence[Board]) -> Table:
    rows: list[list[str | Value]] = [
        [
            title(board),
            *few.names,
            figure(board.metric, zero.score),
            figure(board.metric, few.score),
            *_paired(board, few, zero),
        ]
        for board in progress(boards, "Comparing examples")
        for zero in board.standings
        for few in board.standings
        if zero.system.shots == 0 < few.system.shots
        and _apart_from_examples(zero) == _apart_from_examples(few)
        and zero.system.variant in ("", few.system.variant)
    ]
    return Table("Few-shot gain", ["Task", "Model", "Protocol", "Zero-shot", "Few-shot", *_PAIRED], rows)


def _apart_from_examples(standing: Standing) -> object:
    setup = dict(standing.system.setup) | {"shots": "", "example_chars": "", "example_seed": ""}
    return standing.system.model, setup | {"prompt": setup["prompt"].replace("turns", "chat")}


def _transfer(boards: Sequence[Board]) -> Table:
    tasks = [(board, board.results[0].record) for board in boards if board.group_size is None]
    natives = {
        (record.spec.cell, record.data): board for board, record in tasks if not record.spec.examples_from
    }
    rows: list[list[str | Value]] = []
    for board, record in tasks:
        spec = record.spec
        if spec.examples_from and (native_board := natives.get((spec.cell, record.data))):
            rows += [
                [
                    str(spec.cell),
                    *own.names,
                    figure(board.metric, own.score),
                    figure(board.metric, foreign.score),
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
    gap = figure(board.metric, one.score - other.score, signed=True)
    if not (board.design and one.samples and other.samples):
        return [gap, "", "no samples"]
    differences = [ours - theirs for ours, theirs in zip(one.values, other.values, strict=True)]
    (interval,), p = (
        board.design.bootstrap([differences]),
        board.design.p_values([one.values, other.values])[0, 1],
    )
    verdict = (
        "tie"
        if p >= SIGNIFICANT
        else "gain"
        if direction(board.metric) * (one.score - other.score) > 0
        else "loss"
    )
    return [gap, Value(span(board.metric, interval)), verdict]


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
                        *standing.names,
                        Value(f"{size / 1e9:.3g}"),
                        figure(board.metric, standing.score),
                    ]
                )
                series[standing.system.protocol].append((size / 1e9, standing.score))
            charts.append(
                Chart(f"Size on {title(board)}", "billions of parameters", board.metric, series, log_x=True)
            )
    note = "Where the back end records no count, it is read from the model's name."
    return Table(
        "Score against model size", ["Task", "Model", "Protocol", "Billions", "Score"], rows, note
    ), charts


def _with_size(board: Board) -> Iterator[tuple[float, Standing]]:
    return ((size, standing) for standing in board.standings if (size := standing.results[0].run.parameters))


def _fertility(boards: Sequence[Board]) -> tuple[Table, list[Chart]]:
    """Sets fertility against accuracy over the zero-shot classification cells, as the paper does."""
    rows: list[list[str | Value]] = []
    series, by_cell = defaultdict(list), defaultdict(set)
    for board in boards:
        if board.group_size is None and board.metric == "acc" and len(board.results[0].record.labels) > 1:
            for standing in board.standings:
                if not standing.system.shots and (fertility := standing.results[0].record.fertility):
                    rows.append(
                        [board.name, *standing.names, Value(f"{fertility:.2f}"), percent(standing.score)]
                    )
                    series[standing.system.model].append((fertility, standing.score))
                    by_cell[board.columns[0]].add(fertility)
    points = [point for line in series.values() for point in line]
    note = "Fertility is tokens per word, on the first 20 documents of a cell."
    if len(points) > 2 and all(len(set(axis)) > 1 for axis in zip(*points, strict=True)):
        r, p = stats.pearsonr(*zip(*points, strict=True))
        note += f" Pearson r = {r:.2f}, p = {p:.2f}, n = {len(points)}; the paper found r = -0.27, p = 0.14, n = 71."
    name = "Fertility against accuracy"
    # With one tokenizer, it would only compare the cells.
    has_two_tokenizers = any(len(fertilities) > 1 for fertilities in by_cell.values())
    charts = [Chart(name, "tokens per word", "acc", series)] if has_two_tokenizers else []
    return Table(
        name, ["Cell", "Model", "Protocol", "Fertility", "acc"], rows if charts else [], note
    ), charts


def label_bands(boards: Sequence[Board]) -> Table:
    rows: list[list[str | Value]] = []
    for board in boards:
        for standing in board.standings:
            if standing.samples and all(samples.bands for samples in standing.samples):
                rows.append([title(board), *standing.names, *_band_cells(standing)])
    header = [
        "Task",
        "Model",
        "Protocol",
        *(f"{band} {metric}" for band in BANDS for metric in ("P@5", "R@5")),
    ]
    note = (
        f"Frequent labels have over {FREQUENT} training laws, rare ones 1 to {FREQUENT}, zero-shot ones none. "
        "Each figure counts the band's gold labels among the first five ranks, over the documents that have any."
    )
    return Table("Seen and unseen labels", header, rows, note)


def _band_cells(standing: Standing) -> Iterator[str | Value]:
    for band in BANDS:
        scores = [samples.bands[band] for samples in standing.samples or () if band in samples.bands]
        yield from (percent(fmean(column)) for column in zip(*scores, strict=True)) if scores else ("", "")


def language_transfer(boards: Sequence[Board]) -> Iterator[Table]:
    """Yields a table of trained models by language, for each level and data."""
    families: dict[tuple[str, ...], dict[tuple[str, ...], dict[str, float]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    for board in boards:
        result = board.results[0]
        if not board.group_size and result.spec.level and board.metric != BPB:
            for standing in board.standings:
                if trained := standing.results[0].record.training:
                    family = (
                        board.name.rpartition("_")[0],
                        result.record.data.size,
                        result.record.origin.split,
                    )
                    system = standing.system.model, standing.system.protocol, *trained.languages
                    families[family][system][str(result.spec.language)] = standing.score
    for shared, systems in families.items():
        languages = sorted({language for scores in systems.values() for language in scores})
        rows: list[list[str | Value]] = []
        for (model, protocol, *sources), scores in systems.items():
            parts = (
                [score for language, score in scores.items() if (language in sources) == seen]
                for seen in (True, False)
            )
            means = [percent(fmean(part)) if part else "" for part in parts]
            cells = [
                Value(str(percent(scores[one])), scores[one]) if one in scores else "" for one in languages
            ]
            rows.append([model, " ".join(sources), protocol, *means, *cells])
        header = ["Model", "Trained on", "Protocol", "Those languages", "The others", *languages]
        yield Table(
            "Cross-lingual transfer on {} ({} documents of {})".format(*shared),
            header,
            rows,
            "mrp in percent.",
        )
