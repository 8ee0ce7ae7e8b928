"""Each metric once, and what the baselines share.

`hits` says for each rank, from the first, whether it holds a gold label. No baseline sees the gold that it answers.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from math import log2
from statistics import fmean
from typing import Any, Generic, NamedTuple, TypeVar

CUTOFF = 5
# Every task reports these beside its scores.
FAULTS = ("unparsed", "truncated", "failed", "cut")
# Bits per byte of the gold answer. Every other metric is a share, from 0 to 1.
BPB = "bpb"
LOWER_IS_BETTER = (BPB, "invalid", *FAULTS)
Label = TypeVar("Label", bound=Hashable)

# The rule that answers with the labels whose words are in the document.
LABEL_WORDS = "label words"


def in_unit(metric: str, value: float) -> float:
    """Gives a value as reports show it: a share in percent, and bits per byte as they are."""
    return value if metric == BPB else 100 * value


def written(metric: str, value: float, signed: bool = False) -> str:
    return f"{in_unit(metric, value):{'+' if signed else ''}.{3 if metric == BPB else 1}f}"


def direction(metric: str) -> int:
    """Gives the factor that makes a better score a higher one."""
    return -1 if metric in LOWER_IS_BETTER else 1


def ranks_scored(gold_count: int) -> int:
    """Gives the last rank that any metric reads."""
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
    """Sums 1 / log2(rank + 1) over the hits in the first 5 ranks, and divides by a perfect ranking's sum."""
    gains = [1 / log2(rank + 1) for rank in range(1, CUTOFF + 1)]
    return sum(gain for gain, hit in zip(gains, hits, strict=False) if hit) / sum(gains[:gold_count])


def macro_f1(pairs: Iterable[Sequence[str | None]]) -> float:
    """Averages F1 over the gold classes, from (gold, answer) pairs. An unparsed answer is None."""
    from sklearn.metrics import f1_score

    gold, answers = zip(*((truth, answer or "") for truth, answer in pairs), strict=True)
    return float(f1_score(gold, answers, labels=sorted(set(gold)), average="macro"))


# Every other metric is a mean over documents.
AGGREGATIONS = {"macro_f1": macro_f1}


def aggregate(metric: str, values: Sequence[Any]) -> float:
    """Makes a task's score from the values of its documents."""
    return AGGREGATIONS[metric](values) if metric in AGGREGATIONS else sum(values) / len(values)


def set_scores(predicted: Set[object], gold: Set[object]) -> tuple[float, float, float]:
    """Gives F1 = 2 |P ∩ G| / (|P| + |G|), precision = |P ∩ G| / |P| and recall = |P ∩ G| / |G|."""
    shared = len(predicted & gold)
    if not shared:
        return 0.0, 0.0, 0.0
    return 2 * shared / (len(predicted) + len(gold)), shared / len(predicted), shared / len(gold)


class Baseline(NamedTuple):
    name: str
    score: float


def best_rule(scores_by_rule: Mapping[str, Sequence[float]], metric: str) -> Baseline:
    """Gives the rule with the best mean score, the first of equals."""
    means = {name: fmean(scores) for name, scores in scores_by_rule.items()}
    return Baseline(*max(means.items(), key=lambda rule: round(direction(metric) * rule[1], 12)))


def bits_by_byte_frequency(answers: Sequence[bytes]) -> list[float]:
    """Gives each answer's bits per byte, where a byte is as likely as it is frequent in the other answers."""
    counts = Counter(byte for answer in answers for byte in answer)
    scores = []
    for answer in answers:
        others = counts.total() - len(answer) + 256
        bits = (count * log2(others / (counts[byte] - count + 1)) for byte, count in Counter(answer).items())
        scores.append(sum(bits) / len(answer))
    return scores


def rule_names(names: Iterable[str]) -> str:
    """Gives the rules behind a mean of baselines. Each task has its own best."""
    return " or ".join(dict.fromkeys(names))


class Frequencies(Generic[Label]):
    """How often each label is gold, with any one document left out."""

    def __init__(self, golds: Iterable[Iterable[Label]]) -> None:
        self._counts = Counter(label for gold in golds for label in gold)
        self._ranking = sorted(self._counts, key=lambda label: (-self._counts[label], str(label)))

    def most_frequent(self, count: int, left_out: Sequence[Label]) -> list[Label]:
        """Gives the most frequent labels of all documents but the one whose gold is `left_out`."""
        counts = {
            label: self._counts[label] - (label in left_out)
            for label in self._ranking[: count + len(left_out)]
        }
        return sorted(filter(counts.get, counts), key=lambda label: (-counts[label], str(label)))[:count]
