"""Scores by how often a label occurs in the training split."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from lm_eval_legal.multieurlex.corpus import Corpus
from lm_eval_legal.reports.runs import Entry
from lm_eval_legal.scoring.metrics import CUTOFF, precision_at_5, recall_at_5

BANDS = ("frequent", "rare", "zero-shot")
FREQUENT = 50

LabelCounts = Mapping[str, int]


def training_counts(
    entries: Sequence[Entry], read_split: bool, data_dir: Path | None
) -> dict[str, LabelCounts]:
    """By level, the same for all models: from the English training split, or else from a trained model's run."""
    counts: dict[str, LabelCounts] = {}
    for entry in entries:
        level, trained = entry.spec.level, entry.record.get("training")
        if not level or entry.spec.made_up:
            continue
        if read_split and level not in counts:
            laws, _ = Corpus("en", level, entry.record["labels"], data_dir).documents("train", 0)
            counts[level] = Counter(label for law in laws for label in law.gold)
        elif not read_split and trained and trained["level"] == level:
            counts[level] = max(
                counts.get(level, {}), trained["label_counts"], key=lambda one: sum(one.values())
            )
    return counts


def band_scores(
    rankings: Iterable[tuple[Sequence[str], Sequence[str | None]]], counts: LabelCounts
) -> dict[str, tuple[float, float]]:
    """P@5 and R@5 from (gold, answer) pairs, with only one band's labels taken as gold."""
    scores = defaultdict(list)
    for gold, answer in rankings:
        by_band = defaultdict(set)
        for label in gold:
            count = counts.get(label, 0)
            by_band[BANDS[0] if count > FREQUENT else BANDS[1] if count else BANDS[2]].add(label)
        for band, labels in by_band.items():
            hits = [label in labels for label in answer[:CUTOFF]]
            scores[band].append((precision_at_5(hits), recall_at_5(hits, len(labels))))
    return {band: (fmean(p for p, _ in pairs), fmean(r for _, r in pairs)) for band, pairs in scores.items()}
