"""What a results file holds about a task beside its scores: `legal_run` in its metadata, and each logged `doc`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from lm_eval_legal import __version__
from lm_eval_legal.documents import Document
from lm_eval_legal.multieurlex.trained import TrainingNote
from lm_eval_legal.protocol.identity import Identity
from lm_eval_legal.tasks.base import Scorer, Task

# Raise it, and migrate in reports/runs.py, when a key changes its meaning.
RECORD_FORMAT = 1

Doc = dict[str, Any]


def run_record(
    task: Task,
    scored: Sequence[Document],
    fertility: float | None = None,
    training: TrainingNote | None = None,
    model: Identity | None = None,
) -> dict[str, Any]:
    """Enough to score the replies again, and to check the run, without the data."""
    baseline = task.baseline(scored)
    return {
        "format": RECORD_FORMAT,
        "pack_version": __version__,
        "model": model and asdict(model),
        "spec": {key: value for key, value in asdict(task.spec).items() if value},
        "origin": asdict(task.origin),
        "split": task.split,
        "left_out": task.left_out,
        "baseline": baseline.score,
        "baseline_name": baseline.name,
        "fertility": fertility,
        "training": training
        and {name: getattr(training, name) for name in ("level", "languages", "label_counts")},
        "instruction": task.template.instruction,
        "labels": task.labels,
    }


def logged_doc(document: Document, text: str, cut: bool) -> Doc:
    """`text` is what the model read."""
    return {
        "id": document.id,
        "text": text,
        "gold": list(document.gold),
        "cut": cut,
        "digest": document.digest,
    }


def score_doc(scorer: Scorer, doc: Doc, reply: str) -> dict[str, object]:
    return with_doc_metrics(scorer.score(reply, doc["gold"], doc["text"]), doc)


def with_doc_metrics(reply_scores: Mapping[str, object], doc: Doc) -> dict[str, object]:
    """Adds the metrics that the reply's text doesn't show.

    It also notes in `doc` the labels that were read, so that a report need not parse again. A `doc` tells how its
    reply ended only if the harness made that reply, with task version 3 or later.
    """
    scores = dict(reply_scores)
    doc["answer"] = scores.pop("answer", None)
    has_failed = doc.get("failed", False)
    return scores | {
        "unparsed": float(bool(scores["unparsed"]) and not has_failed),
        "truncated": float(bool(scores["unparsed"]) and doc.get("at_limit", False)),
        "failed": float(has_failed),
        "cut": float(doc["cut"]),
    }
