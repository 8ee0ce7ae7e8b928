"""What a report is about: runs, their results and their samples, from the harness or from a submission."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import structs

from lm_eval_legal import catalog
from lm_eval_legal.protocol.documents import BUILT, DATA_FOLDER, MADE_UP
from lm_eval_legal.protocol.identity import Identity
from lm_eval_legal.protocol.record import Doc, Protocol, Record, signature
from lm_eval_legal.protocol.settings import PREFIX, TaskSpec
from lm_eval_legal.protocol.task import Prediction, Scorer, Task
from lm_eval_legal.scoring.metrics import BPB

if TYPE_CHECKING:
    from lm_eval_legal.reports.samples import Samples

_SIZE_IN_NAME = re.compile(r"(?<![\d.x])(\d+(?:\.\d+)?)([bm])(?![a-z])", re.IGNORECASE)
# The keys of a task's YAML that change the prompt. All others change the documents.
PROMPT_KEYS = ("instruction", "examples_from")


class Sample(NamedTuple):
    """One document's reply. A submission's `doc` has no text or gold until it is joined with the data."""

    # Where its log has it.
    place: int
    doc: Doc
    prediction: Prediction
    # The headline metric.
    score: float
    is_unparsed: bool

    @property
    def reply(self) -> str:
        return self.prediction if isinstance(self.prediction, str) else "\n".join(self.prediction)


class SampleLog(ABC):
    """A task's samples. They stay on disk or compressed until they are read."""

    @abstractmethod
    def read(self, places: Sequence[int] | None = None, with_texts: bool = True) -> Iterator[Sample]:
        """Yields all samples, or those at these places. Raises LegalError if the log is damaged."""


@dataclass(eq=False)
class Run:
    """A model on some tasks, in one go."""

    path: Path
    model_name: str
    identity: Identity
    date: float
    # The time in a results file's name, which its sample files share.
    stamp: str = ""
    parameter_count: int = 0
    is_submitted: bool = False
    # A results file's JSON.
    content: dict[str, Any] = field(default_factory=dict)
    results: list["Result"] = field(default_factory=list)
    # What tells the model from another with the same name and arguments.
    marks: list[str] = field(default_factory=list)

    @property
    def model(self) -> str:
        variant = self.identity.variant + self.marks
        return f"{self.model_name} ({', '.join(variant)})" if variant else self.model_name

    @property
    def parameters(self) -> float | None:
        """The model's size. Only `hf` records it, but a name such as `Qwen3-8B` may tell."""
        if self.parameter_count > 0:
            return self.parameter_count
        named = _SIZE_IN_NAME.search(Path(self.model_name).name)
        return float(named[1]) * (1e9 if named[2].lower() == "b" else 1e6) if named else None


@dataclass(frozen=True, eq=False)
class Result:
    """One task of one run."""

    run: Run
    task: str
    record: Record
    # The value of each metric. A run with --predict_only has none.
    scores: dict[str, float]
    size: int
    log: SampleLog | None = None
    # The 95% interval that a submission gives.
    stated_interval: tuple[float, float] | None = None
    # The rest is filled in when the result is examined.
    samples: "Samples | None" = None
    # Why the score is not to be believed. Such a result is not ranked.
    contradictions: tuple[str, ...] = ()
    # What a reader of its row should know.
    remark: str = ""
    # It was submitted, and its replies could not be scored again.
    is_unverified: bool = False

    @property
    def spec(self) -> TaskSpec:
        return self.record.spec

    @property
    def protocol(self) -> Protocol:
        return self.record.protocol

    @property
    def signature(self) -> str:
        return signature(self.record.data, self.protocol)

    @property
    def kind(self) -> type[Task]:
        return catalog.kind_of(self.spec)

    @property
    def scorer(self) -> Scorer:
        record = self.record
        return _scorer(record.spec, tuple(record.labels.items()), record.instruction, record.cue)

    def unit(self, document_id: str) -> str:
        return self.kind.unit(self.spec, document_id)

    @property
    def headline(self) -> str:
        return headline_of(self.record)

    @property
    def score(self) -> float:
        return self.scores[self.headline]

    @property
    def recency(self) -> tuple[float, str]:
        """A key that sorts later results last. A rescored file keeps the date of its run, and has a later stamp."""
        return self.run.date, self.run.stamp

    @cached_property
    def redeclared(self) -> dict[str, Any]:
        """The keys in which the task's YAML differs from the pack's task of that name, with their values."""
        config = catalog.declared(self.task)
        declared = structs.asdict(TaskSpec.from_config(config) if config else self.spec)
        return {key: value for key, value in structs.asdict(self.spec).items() if value != declared[key]}

    @property
    def data_remarks(self) -> tuple[str, ...]:
        """How the task's documents differ from the benchmark's test set. It doesn't say if all were scored."""
        origin = self.record.origin
        remarks = [] if origin.split == "test" else [origin.split]
        if not origin.official:
            is_local = origin.location in (DATA_FOLDER, BUILT, MADE_UP)
            remarks.append(origin.location if is_local else f"unofficial rows of {origin.location}")
        remarks += [
            f"{PREFIX}{key}={value}" for key, value in self.redeclared.items() if key not in PROMPT_KEYS
        ]
        return tuple(remarks)


def headline_of(record: Record) -> str:
    return BPB if record.data.is_gold_only else catalog.kind_of(record.spec).answer_metric


@lru_cache(maxsize=4)
def _scorer(spec: TaskSpec, labels: tuple[tuple[str, str], ...], instruction: str, cue: str) -> Scorer:
    return catalog.kind_of(spec).make_scorer(spec, dict(labels), instruction, cue)
