"""Each metric once. `hits` says for each rank, from the first, whether it holds a gold label."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from math import log2

CUTOFF = 5
# Every task reports these beside its scores.
FAULTS = ("unparsed", "truncated", "failed", "cut")
LOWER_IS_BETTER = ("invalid", *FAULTS)


def ranks_scored(gold_count: int) -> int:
    """No metric reads a ranking past this rank."""
    return max(gold_count, CUTOFF)


def r_precision(hits: Sequence[bool], gold_count: int) -> float:
    """Hits among the first R ranks / R, where R is the number of gold labels."""
    return sum(hits[:gold_count]) / gold_count


def precision_at_5(hits: Sequence[bool]) -> float:
    """Hits among the first 5 ranks / 5."""
    return sum(hits[:CUTOFF]) / CUTOFF


def recall_at_5(hits: Sequence[bool], gold_count: int) -> float:
    """Hits among the first 5 ranks / R."""
    return sum(hits[:CUTOFF]) / gold_count


def ndcg_at_5(hits: Sequence[bool], gold_count: int) -> float:
    """The sum of 1 / log2(rank + 1) over the hits in the first 5 ranks / that sum for a perfect ranking."""
    gains = [1 / log2(rank + 1) for rank in range(1, CUTOFF + 1)]
    return sum(gain for gain, hit in zip(gains, hits, strict=False) if hit) / sum(gains[:gold_count])


def macro_f1(pairs: Iterable[Sequence[str | None]]) -> float:
    """The mean over gold classes of 2 TP / (gold + predicted), from (gold, predicted) pairs."""
    gold: Counter[str | None] = Counter()
    predicted: Counter[str | None] = Counter()
    correct: Counter[str | None] = Counter()
    for truth, answer in pairs:
        gold[truth] += 1
        predicted[answer] += 1
        correct[truth] += truth == answer
    return sum(2 * correct[name] / (gold[name] + predicted[name]) for name in sorted(gold, key=str)) / len(
        gold
    )


def set_scores(predicted: Set[object], gold: Set[object]) -> tuple[float, float, float]:
    """F1 = 2 |P ∩ G| / (|P| + |G|), precision = |P ∩ G| / |P|, recall = |P ∩ G| / |G|."""
    shared = len(predicted & gold)
    if not shared:
        return 0.0, 0.0, 0.0
    return 2 * shared / (len(predicted) + len(gold)), shared / len(predicted), shared / len(gold)
