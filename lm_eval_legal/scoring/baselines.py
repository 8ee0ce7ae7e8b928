"""Rules that answer without a model. None of them sees the gold of the document that it answers."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Generic, NamedTuple, TypeVar

Label = TypeVar("Label", bound=Hashable)

# The rule that answers with the labels whose words are in the document.
LABEL_WORDS = "label words"


class Baseline(NamedTuple):
    name: str
    score: float


def best_rule(scores_by_rule: Mapping[str, Sequence[float]]) -> Baseline:
    """The rule with the highest mean score, the first of equals."""
    means = {name: fmean(scores) for name, scores in scores_by_rule.items()}
    return Baseline(*max(means.items(), key=lambda rule: round(rule[1], 12)))


def rule_names(names: Iterable[str]) -> str:
    """The rules behind a mean of baselines. Each task has its own best."""
    return " or ".join(dict.fromkeys(names))


class Frequencies(Generic[Label]):
    """How often each label is gold, with any one document left out."""

    def __init__(self, golds: Iterable[Iterable[Label]]) -> None:
        self._counts = Counter(label for gold in golds for label in gold)
        self._ranking = sorted(self._counts, key=lambda label: (-self._counts[label], str(label)))

    def most_frequent(self, count: int, left_out: Sequence[Label]) -> list[Label]:
        """The most frequent labels of all documents but the one whose gold is `left_out`."""
        counts = {
            label: self._counts[label] - (label in left_out)
            for label in self._ranking[: count + len(left_out)]
        }
        return sorted(filter(counts.get, counts), key=lambda label: (-counts[label], str(label)))[:count]
