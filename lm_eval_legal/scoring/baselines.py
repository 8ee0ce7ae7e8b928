"""Scores that need no model. Each is fitted on the documents that it is scored on."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from lm_eval_legal.scoring.extraction import ExtractionScorer
from lm_eval_legal.scoring.metrics import r_precision, set_scores


def label_frequency(golds: Sequence[Sequence[str]]) -> float:
    """mRP of ranking the labels by frequency. With one label per document, the majority class's accuracy."""
    counts = Counter(label for gold in golds for label in gold)
    ranking = sorted(counts, key=lambda label: (-counts[label], label))
    return fmean(r_precision([label in gold for label in ranking[: len(gold)]], len(gold)) for gold in golds)


def copy_every_citation(scorer: ExtractionScorer, text: str, gold: Sequence[str]) -> float:
    """F1 of listing every article that the text cites from a named act."""
    return set_scores({pair for pair in scorer.citations(text) if pair.act}, scorer.gold_norms(gold))[0]
