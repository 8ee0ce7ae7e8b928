"""What the three kinds of task have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Protocol

from lm_eval_legal.documents import Document, Origin, by_hash
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.protocol.cutting import keep_ends
from lm_eval_legal.protocol.label_words import LabelWords
from lm_eval_legal.protocol.prompts import Example, Template
from lm_eval_legal.protocol.settings import Settings
from lm_eval_legal.scoring.baselines import Baseline, best_rule
from lm_eval_legal.tasks.spec import TaskSpec


class Scorer(Protocol):
    def score(self, reply: str, gold: Sequence[str], text: str) -> dict[str, object]:
        """Each metric's value and, where labels are a closed set, the `answer` that was read."""

    def begins_with_answer(self, reply: str, text: str) -> bool:
        """Whether the reply gives its answer at once, and not in the course of reasoning."""

    def was_stopped_early(self, reply: str, gold: Sequence[str], text: str) -> bool:
        """Whether a stop string may have ended the reply before its answer."""


class Task(ABC):
    # Raise it with any change that moves scores.
    version: int
    headline: str
    metrics: tuple[str, ...]
    default_max_chars: int
    pool_advice = ""

    documents: list[Document]
    origin: Origin
    template: Template
    # Each label and the name that a reply gives it. Empty where the answers are not a closed set.
    labels: dict[str, str]
    answer_tokens: int

    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        self.spec, self.settings = spec, settings
        self.max_chars = settings.max_chars or self.default_max_chars
        self.split = settings.split if spec.level else "test"
        self.left_out: dict[str, int] = {}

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
        return self.settings.decoding == "constrained" and bool(self.labels)

    def shown(self, document: Document, chars: int) -> str:
        """The text that the model reads."""
        text = self.cut(document, chars)
        return self.label_words.mask(text) if self.masked else text

    def cut(self, document: Document, chars: int) -> str:
        return keep_ends(document, chars)

    @property
    def label_words(self) -> LabelWords:
        """Finds the words of the labels, for a task that has labels."""
        raise NotImplementedError

    def examples(self, shots: int) -> list[Document]:
        pool = self.pool if shots else []
        if not 0 <= shots <= len(pool):
            raise LegalError(
                f"{self.spec.name} has {len(self.pool)} examples in its pool, and {shots} were asked for. "
                f"Lower --num_fewshot, or give it a larger pool.{self.pool_advice}"
            )
        return pool[:shots]

    def scored_beside(self, shots: int) -> list[Document]:
        """The documents of a run with this many examples. No example is ever scored."""
        return self.documents

    def baseline(self, documents: Sequence[Document]) -> Baseline:
        """The best headline score of a rule that needs no model."""
        return best_rule(self.rule_scores(documents))

    @abstractmethod
    def rule_scores(self, documents: Sequence[Document]) -> dict[str, list[float]]:
        """The headline score of each rule on each document."""

    def ranks_read(self, document: Document) -> int | None:
        """None unless the answer is a ranking."""
        return None

    @property
    @abstractmethod
    def pool(self) -> list[Document]:
        """Candidates for examples, the best first."""

    @abstractmethod
    def example(self, document: Document, chars: int) -> Example: ...

    @abstractmethod
    def answer(self, gold: Sequence[str]) -> str:
        """A perfect reply."""
