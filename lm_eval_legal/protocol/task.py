"""What a benchmark, a kind of task and a scorer are. Each benchmark's folder fills these in."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from math import log2
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.protocol.documents import Document, Origin, by_hash, keep_ends
from lm_eval_legal.protocol.prompt_file import Wording
from lm_eval_legal.protocol.prompts import Example, Template
from lm_eval_legal.protocol.settings import Settings, TaskSpec
from lm_eval_legal.scoring.metrics import (
    BPB,
    FAULTS,
    LABEL_WORDS,
    Baseline,
    best_rule,
    bits_by_byte_frequency,
)
from lm_eval_legal.scoring.phrases import LabelWords
from lm_eval_legal.text import digest

Scores = dict[str, Any]
# A reply, or a list of label ids, label names or norms with the best first.
Prediction = str | list[str]
BEST_EXAMPLES = 50
# A longer list of norms would leave no room for the document in a base model's window.
_SHORT_ANSWER_BYTES = 500


@dataclass(frozen=True)
class Benchmark:
    name: str
    # The dataset on the Hub, and its commit where one is pinned.
    source: str
    revision: str | None
    licence: str
    citation: str


class Verdict(str, Enum):
    HIT = "hit"
    MISS = "miss"
    INVENTED = "invented"
    REPEAT = "repeat"


class Mark(NamedTuple):
    """One item of an answer, as it was read and judged."""

    name: str
    verdict: Verdict


class Scorer(ABC):
    @abstractmethod
    def score(self, reply: str, gold: Sequence[str], text: str) -> Scores:
        """Gives each metric's value and, where labels are a closed set, the `answer` that was read."""

    @abstractmethod
    def score_list(self, items: Sequence[str], gold: Sequence[str]) -> Scores:
        """Scores a list that needs no reading: label ids, label names or norms, with the best first."""

    @abstractmethod
    def marks(self, prediction: Prediction, gold: Sequence[str], text: str) -> list[Mark]:
        """Shows how a score came about: each item that a metric reads, in order."""

    def knows(self, item: str) -> bool:
        """Tells whether an item of such a list is one of the task's labels, if the task has any."""
        return True

    @abstractmethod
    def begins_with_answer(self, reply: str, text: str) -> bool:
        """Tells whether the reply gives its answer at once, and not in the course of reasoning."""

    def was_stopped_early(self, reply: str, gold: Sequence[str], text: str) -> bool:
        """Tells whether a stop string may have ended the reply before its answer."""
        return False


class Task(ABC):
    """A subclass is a kind of task. An instance is one task, with its documents loaded."""

    benchmark: ClassVar[Benchmark]
    # What a report calls this kind.
    title: ClassVar[str]
    # Raise it with any change that moves scores.
    version: ClassVar[int]
    # The main metric of an answer.
    answer_metric: ClassVar[str]
    other_metrics: tuple[str, ...]
    default_max_chars: ClassVar[int]
    # The same for a task that is for base models.
    short_max_chars: ClassVar[int]
    # Each document has exactly one label, so answers can be counted against gold in a table.
    has_classes = False
    # The rule of `rule_scores` that finds the answer in the text.
    reading_rule = LABEL_WORDS
    pool_advice = ""

    documents: list[Document]
    origin: Origin
    template: Template
    # Each label and the name that a reply gives it. Empty where the answers are not a closed set.
    labels: dict[str, str]
    labels_asked = 1
    answer_tokens: int
    # A hash of the instruction and the cue, where they are not the pack's own.
    wording: str | None = None

    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        self.spec, self.settings = spec, settings
        self.max_chars = settings.max_chars or self.standard_chars(spec)

    @classmethod
    def standard_chars(cls, spec: TaskSpec) -> int:
        return cls.short_max_chars if spec.for_base_models else cls.default_max_chars

    @staticmethod
    @abstractmethod
    def accepts(spec: TaskSpec) -> bool:
        """Tells whether a task's YAML declares this kind."""

    @classmethod
    @abstractmethod
    def make_scorer(cls, spec: TaskSpec, labels: Mapping[str, str], instruction: str, cue: str) -> Scorer:
        """Builds the scorer from what a run records, so that replies can be scored again without the data."""

    @staticmethod
    @abstractmethod
    def heat_map_place(spec: TaskSpec) -> tuple[str, str]:
        """Names the heat map that shows the task, and its column there."""

    @staticmethod
    @abstractmethod
    def language_of(spec: TaskSpec) -> str | None:
        """Gives the code of the documents' language, if the pack knows it."""

    @staticmethod
    def unit(spec: TaskSpec, document_id: str) -> str:
        """Names what a document is a copy of. Intervals and tests count its copies in all tasks as one."""
        return document_id

    @staticmethod
    def training_counts(
        spec: TaskSpec, labels: Mapping[str, str], data_dir: Path | None
    ) -> Mapping[str, int]:
        """Counts the training documents of each label, where the benchmark has a training split."""
        return {}

    @property
    def by_likelihood(self) -> bool:
        return self.spec.for_base_models or self.settings.decoding == "likelihood"

    @property
    def is_gold_only(self) -> bool:
        """Whether the model gives no answer, and only the likelihood of the gold one is scored."""
        return self.spec.for_base_models or (self.by_likelihood and not self.labels)

    @property
    def headline(self) -> str:
        return BPB if self.is_gold_only else self.answer_metric

    @property
    def metrics(self) -> tuple[str, ...]:
        if self.is_gold_only:
            return (BPB,)
        return self.answer_metric, *self.other_metrics, *([BPB] if self.by_likelihood else []), *FAULTS

    @cached_property
    def scorer(self) -> Scorer:
        return self.make_scorer(self.spec, self.labels, self.template.instruction, self.template.cue)

    def reword(self, own: Wording) -> None:
        """Puts the question of the task's YAML, and then the words of a prompt file, in the place of the pack's."""
        template = replace(self.template, question=self.spec.instruction or self.template.question)
        if "instruction" in own:
            template = replace(template, question=own["instruction"], rules="")
        template = replace(template, cue=own.get("cue", template.cue))
        if (words := [template.instruction, template.cue]) != [self.template.instruction, self.template.cue]:
            self.template, self.wording = template, digest(words, 6)

    def _set_documents(self, documents: list[Document], left_out: Mapping[str, int]) -> None:
        self.left_out = {reason: count for reason, count in left_out.items() if count}
        reasons = "; ".join(f"{count} {reason}" for reason, count in self.left_out.items())
        if not documents:
            raise LegalError(
                f"{self.spec.name} has no documents to score ({reasons or 'its file is empty'})."
            )
        if reasons:
            log.warning(f"{self.spec.name}: scoring {len(documents)} documents. Left out: {reasons}.")
        self.documents = documents
        if keep := self.spec.keep:
            # Each part is the next so many documents, from the start again where there are too few.
            shuffled, start = by_hash(documents), keep * self.spec.part
            kept = {
                shuffled[place % len(shuffled)].id for place in range(start, start + min(keep, len(shuffled)))
            }
            self.documents = [document for document in documents if document.id in kept]

    @property
    def masked(self) -> bool:
        return self.settings.mask == "labels" and bool(self.labels)

    @property
    def constrained(self) -> bool:
        return self.settings.decoding == "constrained" and bool(self.labels) and not self.by_likelihood

    def shown(self, document: Document, chars: int) -> str:
        """Gives the text that the model reads."""
        text = self.cut(document, chars)
        return self.label_words.mask(text) if self.masked else text

    def cut(self, document: Document, chars: int) -> str:
        return keep_ends(document, chars)

    @property
    def label_words(self) -> LabelWords:
        """Finds the words of the labels, for a task that has labels."""
        raise NotImplementedError

    def examples(self, shots: int) -> list[Document]:
        """Chooses the examples, which are the same for every document."""
        pool = self.pool if shots else []
        if not 0 <= shots <= len(pool):
            raise LegalError(
                f"{self.spec.name} has {len(self.pool)} examples in its pool, and {shots} were asked for. "
                f"Lower --num_fewshot, or give it a larger pool.{self.pool_advice}"
            )
        seed = self.settings.example_seed
        return (self._redrawn(pool, seed) if seed else pool)[:shots]

    def _redrawn(self, pool: list[Document], seed: int) -> list[Document]:
        """Shuffles the best of the pool, so that another draw is as fit as the standard one."""
        return by_hash(pool[:BEST_EXAMPLES], seed) + pool[BEST_EXAMPLES:]

    def scored_beside(self, shots: int) -> list[Document]:
        """Gives the documents of a run with this many examples. No example is ever scored."""
        return self.documents

    def gold_names(self, gold: Sequence[str]) -> list[str]:
        return [self.labels[label] for label in gold]

    def gold_answer(self, document: Document, in_chat: bool = False) -> str:
        """Writes the gold as it follows the cue or the opening of a list, up to the end of its last line."""
        answer, opening = self.answer(document.gold), self.template.opening
        if self.spec.for_base_models and len(answer.encode()) > _SHORT_ANSWER_BYTES:
            start = answer.encode()[:_SHORT_ANSWER_BYTES].decode(errors="ignore")
            answer = start.rpartition("\n")[0] or start
        return (answer.removeprefix(opening) if opening or in_chat else f" {answer}") + "\n"

    def baseline(self, documents: Sequence[Document]) -> Baseline:
        """Gives the best rule that needs no model, and its headline score."""
        if not self.is_gold_only:
            return best_rule(self.rule_scores(documents), self.headline)
        answers = [self.gold_answer(document).encode() for document in documents]
        rules = {"byte frequency": bits_by_byte_frequency(answers)}
        if self.labels:
            bits = log2(len(self.labels))
            rules["an even guess of each label"] = [bits * one.count(b"\n") / len(one) for one in answers]
        return best_rule(rules, BPB)

    @abstractmethod
    def rule_scores(self, documents: Sequence[Document]) -> dict[str, list[float]]:
        """Gives the `answer_metric` of each rule on each document."""

    def ranks_read(self, document: Document) -> int | None:
        """Counts the ranks that a metric reads. Gives None unless the answer is a ranking."""
        return None

    @property
    @abstractmethod
    def pool(self) -> list[Document]:
        """Candidates for examples, the best first."""

    @abstractmethod
    def example(self, document: Document, chars: int) -> Example: ...

    @abstractmethod
    def answer(self, gold: Sequence[str]) -> str:
        """Writes a perfect reply."""
