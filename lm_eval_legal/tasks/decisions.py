"""Multi-Legal-Bench: classify a court decision, or list the norms that it cites."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean

from lm_eval_legal.documents import Document
from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb import registries
from lm_eval_legal.mlb.cells import CellData, load_cell
from lm_eval_legal.mlb.citations import find_citations, format_citation
from lm_eval_legal.mlb.registries import Cell
from lm_eval_legal.progress import progress
from lm_eval_legal.protocol.label_words import LabelWords
from lm_eval_legal.protocol.prompts import Example, Template
from lm_eval_legal.protocol.settings import Settings
from lm_eval_legal.scoring.baselines import copy_every_citation
from lm_eval_legal.scoring.extraction import ExtractionScorer
from lm_eval_legal.tasks.base import Task
from lm_eval_legal.tasks.spec import TaskSpec
from lm_eval_legal.text import fold

_LEAD_IN_TOKENS = 40
_NORM_CANDIDATES = 50


class _DecisionTask(Task):
    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        assert spec.cell
        self.cell = Cell.named(spec.cell)
        data = self._load(self.cell)
        self.origin = data.origin
        self.labels = {label: label for label in data.labels}
        self._set_documents(
            [replace(one, text=self.cut(one, self.max_chars)) for one in data.test], data.left_out
        )
        self._example_cell = Cell.named(spec.examples_from or spec.cell)
        self._pool = self._load(self._example_cell).pool if spec.examples_from else data.pool
        self._wording = registries.wording(
            self.cell, settings.prompt_lang == "en" or bool(spec.examples_from)
        )
        self._question = spec.instruction or self._wording["instructions"].get(self.cell.task)
        if not self._question:
            raise LegalError(
                f"The pack has no instruction for {self.cell}. Add legal_instruction to its YAML."
            )

    def _load(self, cell: Cell) -> CellData:
        return load_cell(cell, self.settings.data_dir, self.settings.source.get(str(cell)))


class ClassificationTask(_DecisionTask):
    version = 2
    headline = "acc"
    baseline_name = "majority class"
    default_max_chars = 8000

    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        in_english = self._wording is registries.english()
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
        return LabelWords(phrases, registries.decoys(self.cell))

    def example(self, document: Document, chars: int) -> Example:
        return Example(self.shown(document, chars), self.answer(document.gold))

    def answer(self, gold: Sequence[str]) -> str:
        return gold[0]


class ExtractionTask(_DecisionTask):
    version = 2
    headline = "f1"
    baseline_name = "copy every citation"
    default_max_chars = 30_000
    answer_tokens = 1024

    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        self.template = Template(self._question, self._wording["cue"], opening="-")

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
        scorer = ExtractionScorer(self.cell.country)
        return fmean(
            copy_every_citation(scorer, document.text, document.gold)
            for document in progress(documents, "Baseline")
        )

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
            pairs = find_citations(string + "\n", country)
            if pairs and cited.issuperset(pairs):
                held.append(string)
            else:
                held += [format_citation(pair, country) for pair in pairs if pair in cited]
        return held
