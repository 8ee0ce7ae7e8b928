"""What every task that asks for a ranking of labels has: its metrics, its answers and its baselines."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import mean

from lm_eval_legal.messages import progress
from lm_eval_legal.multieurlex.scorer import RankingScorer
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.protocol.prompts import Example, numbered
from lm_eval_legal.protocol.settings import TaskSpec
from lm_eval_legal.protocol.task import Task
from lm_eval_legal.scoring.metrics import LABEL_WORDS, Frequencies, r_precision, ranks_scored
from lm_eval_legal.scoring.phrases import LabelWords

# Room for a reply, the same for every model: a poor tokenizer's rate, a number per line, and a lead-in.
_TOKENS_PER_BYTE, _TOKENS_PER_LINE, _LEAD_IN_TOKENS = 0.6, 5, 40


class Ranking(Task):
    title = "ranking"
    version = 3
    answer_metric = "mrp"
    other_metrics = ("p_at_5", "r_at_5", "ndcg_at_5", "invalid")

    def _make_room(self) -> None:
        line = _TOKENS_PER_BYTE * mean(len(name.encode()) for name in self.labels.values()) + _TOKENS_PER_LINE
        self.answer_tokens = round(self.labels_asked * line) + _LEAD_IN_TOKENS

    @classmethod
    def make_scorer(
        cls, spec: TaskSpec, labels: Mapping[str, str], instruction: str, cue: str
    ) -> RankingScorer:
        return RankingScorer(labels, instruction, cls.language_of(spec) or "en", cue)

    @cached_property
    def label_words(self) -> LabelWords:
        return LabelWords(
            {label: [name] for label, name in self.labels.items()}, [self.language_of(self.spec) or "en"]
        )

    def rule_scores(self, documents: Sequence[Document]) -> dict[str, list[float]]:
        frequencies, listed = Frequencies(law.gold for law in self.documents), list(self.labels)
        # Only names as they are listed: a dictionary for each of 23 languages would slow every run's start.
        names = LabelWords({label: [name] for label, name in self.labels.items()}, languages=[])
        scores: dict[str, list[float]] = {"label frequency": [], LABEL_WORDS: [], "the label list": []}
        for law in progress(documents, "Baseline"):
            mentions = names.find(self.shown(law, self.max_chars))
            named = Counter(label for mention in mentions for label in mention.labels)
            rankings = (
                frequencies.most_frequent(len(law.gold), left_out=law.gold),
                [label for label, _ in named.most_common()],
                listed[: len(law.gold)] if self.template.label_list else [],
            )
            for values, ranking in zip(scores.values(), rankings, strict=True):
                values.append(r_precision([label in law.gold for label in ranking], len(law.gold)))
        return scores

    def example(self, document: Document, chars: int) -> Example:
        return Example(self.shown(document, chars), self.answer(document.gold[: self.labels_asked]))

    def answer(self, gold: Sequence[str]) -> str:
        return numbered(self.gold_names(gold))

    def ranks_read(self, document: Document) -> int:
        return ranks_scored(len(document.gold))
