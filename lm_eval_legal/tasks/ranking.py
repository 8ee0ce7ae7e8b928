"""MultiEURLEX: rank the labels of a law."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from statistics import mean

from lm_eval_legal.documents import Document
from lm_eval_legal.multieurlex.corpus import Corpus
from lm_eval_legal.multieurlex.labels import LEVELS, label_names
from lm_eval_legal.multieurlex.wording import WORDING
from lm_eval_legal.progress import progress
from lm_eval_legal.protocol.cutting import keep_start
from lm_eval_legal.protocol.label_words import LabelWords
from lm_eval_legal.protocol.prompts import Example, Template, numbered
from lm_eval_legal.protocol.settings import Settings
from lm_eval_legal.scoring.baselines import LABEL_WORDS, Frequencies
from lm_eval_legal.scoring.metrics import FAULTS, r_precision, ranks_scored
from lm_eval_legal.tasks.base import Task
from lm_eval_legal.tasks.spec import TaskSpec

# Room for a reply, the same for every model: a poor tokenizer's rate, a number per line, and a lead-in.
_TOKENS_PER_BYTE, _TOKENS_PER_LINE, _LEAD_IN_TOKENS = 0.6, 5, 40


class RankingTask(Task):
    version = 3
    headline = "mrp"
    metrics = ("mrp", "p_at_5", "r_at_5", "ndcg_at_5", "invalid", *FAULTS)
    default_max_chars = 4000

    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        assert spec.level and spec.language
        self.level = LEVELS[spec.level]
        self.labels = label_names(spec.level, spec.language, settings.data_dir)
        self.corpus = Corpus(spec.language, spec.level, self.labels, settings.data_dir)
        self.origin = self.corpus.origin
        self._set_documents(*self.corpus.documents(settings.split, self.max_chars))
        wording = WORDING["en" if settings.prompt_lang == "en" else spec.language]
        self.template = Template(
            wording.instruction(self.level, self.labels.values()), wording.closing(self.level), opening="1."
        )
        line = _TOKENS_PER_BYTE * mean(len(name.encode()) for name in self.labels.values()) + _TOKENS_PER_LINE
        self.answer_tokens = round(self.level.labels_asked * line) + _LEAD_IN_TOKENS

    def cut(self, document: Document, chars: int) -> str:
        return keep_start(document, chars)

    @cached_property
    def label_words(self) -> LabelWords:
        return LabelWords({label: [name] for label, name in self.labels.items()}, [self.corpus.language])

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
                listed[: len(law.gold)] if self.level.listed_in_prompt else [],
            )
            for values, ranking in zip(scores.values(), rankings, strict=True):
                values.append(r_precision([label in law.gold for label in ranking], len(law.gold)))
        return scores

    @cached_property
    def pool(self) -> list[Document]:
        return self.corpus.example_pool(self.settings.example_chars)

    def scored_beside(self, shots: int) -> list[Document]:
        examples = {law.id for law in self.examples(shots)}
        return [law for law in self.documents if law.id not in examples] if examples else self.documents

    def example(self, document: Document, chars: int) -> Example:
        return Example(self.shown(document, chars), self.answer(document.gold[: self.level.labels_asked]))

    def answer(self, gold: Sequence[str]) -> str:
        return numbered([self.labels[concept] for concept in gold])

    def ranks_read(self, document: Document) -> int:
        return ranks_scored(len(document.gold))
