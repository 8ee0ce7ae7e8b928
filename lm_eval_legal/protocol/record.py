"""What a results file holds about a task beside its scores: the record `legal_run`, and each logged `doc`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct, structs

from lm_eval_legal import __version__
from lm_eval_legal.protocol.documents import BUILT, Document, Origin
from lm_eval_legal.protocol.identity import Identity
from lm_eval_legal.protocol.settings import TaskSpec
from lm_eval_legal.protocol.task import Prediction, Scorer, Scores, Task
from lm_eval_legal.scoring.metrics import BPB
from lm_eval_legal.text import digest

# Raise it, and migrate in reports/migration.py, when a key changes its meaning.
RECORD_FORMAT = 2

Doc = dict[str, Any]


class Data(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What was scored. Scores whose data differs are never ranked together."""

    version: int
    # The version that scored the replies again, if it is another. Such scores compare with neither.
    scored_by: int | None = None
    # A hash of the documents, their gold and the label set.
    rows: str
    scored: int
    total: int
    revision: str | None = None
    is_built: bool = False
    # No answer was scored, only the bits per byte of the gold one.
    is_gold_only: bool = False

    @classmethod
    def of(cls, task: Task, scored: Sequence[Document]) -> "Data":
        return cls(
            version=task.version,
            rows=rows_hash(scored, task.labels),
            scored=len(scored),
            total=len(task.documents),
            revision=task.origin.revision and task.origin.revision[:7],
            is_built=task.origin.location == BUILT,
            is_gold_only=task.is_gold_only,
        )

    @property
    def is_subset(self) -> bool:
        return self.scored != self.total

    @property
    def size(self) -> str:
        return f"{self.scored}/{self.total}" if self.is_subset else str(self.scored)

    def __str__(self) -> str:
        version = f"v{self.version}>v{self.scored_by}" if self.scored_by else f"v{self.version}"
        revision = [f"rev={self.revision}"] if self.revision else []
        built = [BUILT] if self.is_built else []
        metric = [BPB] if self.is_gold_only else []
        return ",".join([version, f"rows={self.rows}", f"n={self.size}", *revision, *built, *metric])


class Fitted(Struct, frozen=True):
    """How many documents were shortened to fit the window, and to how many characters."""

    documents: int
    least: int
    most: int

    def __str__(self) -> str:
        return f"{self.documents}@{self.least}-{self.most}"


class Protocol(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How the model was asked. A field is None where it did not apply. docs/tasks.md explains each."""

    shots: int | None = None
    # plain, chat, turns, bare (for a classifier) or external.
    prompt: str
    chars: int | None = None
    fitted: Fitted | None = None
    example_chars: int | None = None
    example_seed: int | None = None
    reply: int | None = None
    thinking: int | None = None
    template: str | None = None
    bos: int | None = None
    temperature: str | None = None
    tokens: int | None = None
    wording: str | None = None
    lang: str | None = None
    mask: str | None = None
    decoding: str | None = None
    system: str | None = None
    gen: str | None = None
    hash: str | None = None

    @property
    def fields(self) -> dict[str, Any]:
        return {name: value for name, value in structs.asdict(self).items() if value is not None}

    def covering(self, unspoken: object) -> "Protocol":
        """Adds a hash of the fields and of all that they don't spell out."""
        return structs.replace(self, hash=digest([self._words(), unspoken], 10))

    def _words(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.fields.items()]

    def __str__(self) -> str:
        return ",".join(self._words())


class Training(Struct, frozen=True):
    """What a model from `train` was trained on."""

    level: str
    languages: list[str]
    # Every label of the level, in the model's order, with the number of training laws that have it.
    label_counts: dict[str, int]


class Choices(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The user's choices that the protocol has only as a hash or by their effect, so that a report can name them."""

    window: int | None = None
    system: str | None = None
    generation: dict[str, str] = {}


class Cost(Struct, frozen=True):
    """What all requests of a task took, repeated ones included. A field is None where it is unknown."""

    seconds: float | None = None
    tokens_read: int | None = None
    tokens_written: int | None = None

    @classmethod
    def total(cls, parts: Sequence["Cost"]) -> "Cost":
        columns = zip(*map(structs.astuple, parts), strict=True)
        return cls(*(None if None in column else sum(column) for column in columns))


class Record(Struct, frozen=True, kw_only=True):
    """One task of a run. It is enough to score the replies again, and to check the run, without the data."""

    format: int = RECORD_FORMAT
    pack_version: str = __version__
    model: Identity | None = None
    spec: TaskSpec
    data: Data
    protocol: Protocol
    origin: Origin
    left_out: dict[str, int]
    baseline: float
    baseline_name: str
    fertility: float | None = None
    training: Training | None = None
    instruction: str
    cue: str = ""
    labels: dict[str, str]
    # The name of the prompt file, and the mark of its words. Each task may have other words from it.
    prompt_file: tuple[str, str] | None = None
    # A hash of each example.
    examples: list[str] = []
    choices: Choices = Choices()
    cost: Cost = Cost()

    @classmethod
    def of(cls, task: Task, scored: Sequence[Document], protocol: Protocol, **of_model: Any) -> "Record":
        baseline = task.baseline(scored)
        return cls(
            spec=task.spec,
            data=Data.of(task, scored),
            protocol=protocol,
            origin=task.origin,
            left_out=task.left_out,
            baseline=baseline.score,
            baseline_name=baseline.name,
            instruction=task.template.instruction,
            cue=task.template.cue,
            labels=task.labels,
            prompt_file=(file.path.name, file.mark) if (file := task.settings.prompt) else None,
            examples=example_hashes(task, protocol.shots or 0),
            **of_model,
        )

    def as_metadata(self) -> dict[str, Any]:
        return {
            "legal_signature": signature(self.data, self.protocol),
            "legal_run": msgspec.to_builtins(self),
        }


def signature(data: Data, protocol: Protocol) -> str:
    """Renders the short string that says which scores can be compared. It is for people, and is never parsed."""
    return f"data:{data}|protocol:{protocol}"


def rows_hash(documents: Sequence[Document], labels: Iterable[str]) -> str:
    return digest([sorted((one.id, one.digest, one.gold) for one in documents), sorted(labels)], 12)


def example_hashes(task: Task, shots: int) -> list[str]:
    return [digest([one.digest, one.gold], 8) for one in task.examples(shots)]


def logged_doc(document: Document, text: str, cut: bool) -> Doc:
    """Makes the `doc` of a sample. `text` is what the model read."""
    return {
        "id": document.id,
        "text": text,
        "gold": list(document.gold),
        "cut": cut,
        "digest": document.digest,
    }


def score_doc(scorer: Scorer, doc: Doc, prediction: Prediction) -> Scores:
    if doc.get("gold_only"):
        return {BPB: doc[BPB]}
    if isinstance(prediction, str):
        return with_doc_metrics(scorer.score(prediction, doc["gold"], doc["text"]), doc)
    return with_doc_metrics(scorer.score_list(prediction, doc["gold"]), doc)


def with_doc_metrics(reply_scores: Mapping[str, object], doc: Doc) -> Scores:
    """Adds the metrics that the reply's text doesn't show.

    It also notes in `doc` the labels that were read, so that a report need not parse again. A `doc` tells how its
    reply ended only if the harness made that reply, with task version 3 or later.
    """
    scores = dict(reply_scores)
    doc["answer"] = scores.pop("answer", None)
    if BPB in doc:
        scores[BPB] = doc[BPB]
    has_failed = doc.get("failed", False)
    return scores | {
        "unparsed": float(bool(scores["unparsed"]) and not has_failed),
        "truncated": float(bool(scores["unparsed"]) and doc.get("at_limit", False)),
        "failed": float(has_failed),
        "cut": float(doc["cut"]),
    }
