"""Multi-Legal-Bench: list the norms that a court decision cites."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice

from lm_eval_legal.documents import Document
from lm_eval_legal.mlb.citations import Citation, find_citations, format_citation
from lm_eval_legal.progress import progress
from lm_eval_legal.protocol.prompts import Example, Template
from lm_eval_legal.protocol.settings import Settings
from lm_eval_legal.scoring.baselines import Frequencies
from lm_eval_legal.scoring.extraction import ExtractionScorer, Norm, Norms, norm_scores
from lm_eval_legal.scoring.metrics import FAULTS
from lm_eval_legal.tasks.decisions import DecisionTask
from lm_eval_legal.tasks.spec import TaskSpec

_NORM_CANDIDATES = 50
# The rule that gives the most frequent norms is tried with these many.
_FREQUENT_NORMS = (1, 2, 3, 5, 8, 12)
EVERY_CITATION = "every citation"


class ExtractionTask(DecisionTask):
    version = 3
    headline = "f1"
    metrics = ("f1", "precision", "recall", "f1_exact", *FAULTS)
    default_max_chars = 30_000
    answer_tokens = 1024
    pool_advice = " A decision serves only if its text cites some of its gold."

    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        self.template = Template(self._question, self._wording["cue"], opening="-")
        self.scorer = ExtractionScorer(self.cell.country)

    @cached_property
    def pool(self) -> list[Document]:
        """The decisions whose excerpt cites some of their gold, the whole ones first."""
        chars = self.settings.example_chars
        candidates = sorted(self._pool, key=lambda one: one.length > chars)
        usable = (one for one in candidates if self._excerpt(one, chars).answer)
        return list(islice(usable, _NORM_CANDIDATES))

    def example(self, document: Document, chars: int) -> Example:
        """An excerpt too short to cite any gold would teach an empty answer, so it stays longer."""
        shortened = self._excerpt(document, chars)
        return (
            shortened
            if shortened.answer or not chars
            else self._excerpt(document, self.settings.example_chars)
        )

    def answer(self, gold: Sequence[str]) -> str:
        return "\n".join(f"- {norm}" for norm in gold)

    def rule_scores(self, documents: Sequence[Document]) -> dict[str, list[float]]:
        golds = {one.id: self.scorer.gold_norms(one.gold) for one in progress(self.documents, "Reading gold")}
        frequencies: Frequencies[Norm] = Frequencies(golds.values())
        scores: dict[str, list[float]] = defaultdict(list)
        for document in progress(documents, "Baseline"):
            gold = golds[document.id]
            cited = [pair for pair in self.scorer.citations(document.text) if pair.act]
            frequent = frequencies.most_frequent(max(_FREQUENT_NORMS), left_out=list(gold))
            answers: dict[str, Sequence[Norm]] = {EVERY_CITATION: cited, "first citation": cited[:1]}
            answers |= {
                f"top {count} of the most frequent norms": frequent[:count] for count in _FREQUENT_NORMS
            }
            for rule, norms in answers.items():
                scores[rule].append(norm_scores(_as_named(norms), gold)[0])
        return scores

    def _excerpt(self, document: Document, chars: int) -> Example:
        """The part of a decision that cites most of its gold, with that gold. More would teach guessing."""
        texts = [self.cut(document, chars)]
        if chars and document.length > chars:
            starts = range(0, document.length, max(chars // 2, document.length // 200, 1))
            texts += [document.text[start : start + chars] for start in starts]
        text, held = max(
            ((text, self._held(document.gold, text)) for text in texts), key=lambda pair: len(pair[1])
        )
        return Example(text, self.answer(held))

    def _held(self, gold: Sequence[str], text: str) -> list[str]:
        """The gold that the text cites: a whole string as the registry wrote it, or else its cited pairs."""
        cited = _as_named(find_citations(text, self.cell.country))
        held = []
        for string in gold if cited else ():
            norms = self.scorer.gold_norms([string])
            found = [norm for norm, acts in norms.items() if norm_scores(cited, {norm: acts})[0]]
            pairs = [norm for norm in found if isinstance(norm, Citation) and norm.article]
            if len(pairs) == len(norms):
                held.append(string)
            else:
                held += [format_citation(pair, self.cell.country) for pair in pairs]
        return held


def _as_named(norms: Iterable[Norm]) -> Norms:
    """Norms that mean just the act that they name."""
    return {norm: frozenset([norm.act] if isinstance(norm, Citation) else ()) for norm in norms}
