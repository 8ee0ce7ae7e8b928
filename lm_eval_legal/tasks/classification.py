"""Multi-Legal-Bench: give a court decision its class."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from lm_eval_legal.documents import Document
from lm_eval_legal.mlb import registries
from lm_eval_legal.progress import progress
from lm_eval_legal.protocol.label_words import LabelWords
from lm_eval_legal.protocol.prompts import Example, Template
from lm_eval_legal.protocol.settings import Settings
from lm_eval_legal.scoring.baselines import LABEL_WORDS
from lm_eval_legal.scoring.classification import HARMONISED_TASKS
from lm_eval_legal.scoring.metrics import FAULTS
from lm_eval_legal.tasks.decisions import DecisionTask
from lm_eval_legal.tasks.spec import TaskSpec
from lm_eval_legal.text import fold

_LEAD_IN_TOKENS = 40


class ClassificationTask(DecisionTask):
    version = 3
    headline = "acc"
    default_max_chars = 8000

    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        harmonised = ["acc_harmonised"] if self.cell.task in HARMONISED_TASKS else []
        self.metrics = ("acc", "macro_f1", *harmonised, *FAULTS)
        in_english = self._wording["cue"] == registries.english()["cue"]
        lines = []
        for label, meaning in registries.meanings(self.cell, list(self.labels)).items():
            gloss = meaning.english if in_english else meaning.names[0]
            lines.append(f"- {label}" if fold(gloss) in ("", fold(label)) else f"- {label} ({gloss})")
        instruction = "\n".join([self._question, self._wording["one_label"], *lines])
        self.template = Template(instruction, self._wording["cue"])
        self.answer_tokens = _LEAD_IN_TOKENS + max(len(label.encode()) for label in self.labels)

    @property
    def pool(self) -> list[Document]:
        return self._pool

    @cached_property
    def label_words(self) -> LabelWords:
        phrases: dict[str, list[str]] = {}
        example_labels = sorted({example.gold[0] for example in self.pool})
        for cell, labels in ((self.cell, list(self.labels)), (self._example_cell, example_labels)):
            for label, meaning in registries.meanings(cell, labels).items():
                phrases.setdefault(label, []).extend([label, *meaning.names, *meaning.words])
        return LabelWords(phrases, registries.languages(self.cell.country), registries.decoys(self.cell))

    def rule_scores(self, documents: Sequence[Document]) -> dict[str, list[float]]:
        """Each constant answer is a rule of its own, and the majority class is the best of them.

        Counting the classes without one document would always pick a wrong class in a balanced cell.
        """
        golds = [document.gold[0] for document in documents]
        majority = Counter(golds).most_common(1)[0][0]
        named = map(self._first_named, progress(documents, "Baseline"))
        return {
            "majority class": [float(gold == majority) for gold in golds],
            LABEL_WORDS: [float(label == gold) for label, gold in zip(named, golds, strict=True)],
        }

    def _first_named(self, document: Document) -> str | None:
        """A decision names its own kind first."""
        mentions = self.label_words.find(self.shown(document, self.max_chars))
        return next((label for mention in mentions for label in mention.labels if label in self.labels), None)

    def example(self, document: Document, chars: int) -> Example:
        return Example(self.shown(document, chars), self.answer(document.gold))

    def answer(self, gold: Sequence[str]) -> str:
        return gold[0]
