"""What a training set does to a score: labels seen often, rarely or never, and languages not seen."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from lm_eval_legal.reports.bands import BANDS, FREQUENT
from lm_eval_legal.reports.boards import Board, Standing
from lm_eval_legal.reports.rankings import title
from lm_eval_legal.reports.tables import Table, Value, percent


def label_bands(boards: Sequence[Board]) -> Table:
    rows: list[list[str | Value]] = []
    for board in boards:
        for standing in board.standings:
            if standing.samples and all(samples.bands for samples in standing.samples):
                rows.append([title(board), standing.system.model, standing.protocol, *_band_cells(standing)])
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
    """One table for each level and data."""
    families: dict[tuple[str, ...], dict[tuple[str, ...], dict[str, float]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    for board in boards:
        entry = board.entries[0]
        if not board.group_size and entry.spec.level:
            for standing in board.standings:
                if trained := standing.entries[0].record.get("training"):
                    family = (
                        board.name.rpartition("_")[0],
                        entry.signature.data_fields["n"],
                        entry.record["split"],
                    )
                    system = standing.system.model, standing.system.protocol, *trained["languages"]
                    families[family][system][str(entry.spec.language)] = standing.score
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
