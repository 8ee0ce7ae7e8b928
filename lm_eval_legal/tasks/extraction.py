"""Multi-Legal-Bench: list the norms that a court decision cites."""

from collections.abc import Sequence
from functools import cached_property
from statistics import fmean

from lm_eval_legal.documents import Document
from lm_eval_legal.mlb.citations import find_citations, format_citation
from lm_eval_legal.progress import progress
from lm_eval_legal.protocol.prompts import Example, Template
from lm_eval_legal.protocol.settings import Settings
from lm_eval_legal.scoring.baselines import copy_every_citation
from lm_eval_legal.scoring.extraction import ExtractionScorer
from lm_eval_legal.scoring.metrics import FAULTS
from lm_eval_legal.tasks.decisions import DecisionTask
from lm_eval_legal.tasks.spec import TaskSpec

_NORM_CANDIDATES = 50


class ExtractionTask(DecisionTask):
    version = 3
    headline = "f1"
    metrics = ("f1", "precision", "recall", "f1_exact", *FAULTS)
    baseline_name = "copy every citation"
    default_max_chars = 30_000
    answer_tokens = 1024

    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        self.template = Template(self._question, self._wording["cue"], opening="-")
        self.scorer = ExtractionScorer(self.cell.country)

    @cached_property
    def pool(self) -> list[Document]:
        """Whole decisions first, then those whose excerpt has an answer to show."""
        chars = self.settings.example_chars
        candidates = sorted(self._pool, key=lambda one: one.length > chars)[:_NORM_CANDIDATES]
        return sorted(candidates, key=lambda one: not self._excerpt(one, chars)[1])

    def example(self, document: Document, chars: int) -> Example:
        text, norms = self._excerpt(document, chars)
        return Example(text, self.answer(norms))

    def answer(self, gold: Sequence[str]) -> str:
        return "\n".join(f"- {norm}" for norm in gold) or "-"

    def baseline(self, documents: Sequence[Document]) -> float:
        return fmean(self.baseline_scores(documents))

    def baseline_scores(self, documents: Sequence[Document]) -> list[float]:
        return [
            copy_every_citation(self.scorer, one.text, one.gold) for one in progress(documents, "Baseline")
        ]

    def _excerpt(self, document: Document, chars: int) -> tuple[str, Sequence[str]]:
        """The part of a decision that holds most of its gold, and that gold. More would teach guessing."""
        if document.length <= chars:
            return document.text, document.gold
        starts = range(0, document.length if chars else 0, max(chars // 2, document.length // 200, 1))
        texts = [self.cut(document, chars), *(document.text[start : start + chars] for start in starts)]
        return max(((text, self._held(document.gold, text)) for text in texts), key=lambda pair: len(pair[1]))

    def _held(self, gold: Sequence[str], text: str) -> list[str]:
        country = self.cell.country
        cited = set(find_citations(text, country))
        held = []
        for string in gold:
            pairs = self.scorer.citations(string)
            if pairs and cited.issuperset(pairs):
                held.append(string)
            else:
                held += [format_citation(pair, country) for pair in pairs if pair in cited]
        return held
