"""Checks and scores predictions that were made outside the harness. `score` and `rescore` both come here."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.protocol.record import Protocol, logged_doc, score_doc
from lm_eval_legal.protocol.task import Prediction, Task
from lm_eval_legal.text import squeeze

_LABEL_ID = re.compile(r"\d+|c_[0-9a-f]+")  # 100147, c_4ee83dea
# What may stand between the ids of a list that was written as text: "1. 100147, 2. 100145" or '["100147"]'.
_BETWEEN_IDS = re.compile(r"""(?<![^\s,;])\d{1,2}[.)](?=\s)|[\s,;|\[\]"'*-]+""")
_NAMED = 5


def checked_predictions(
    task: Task, documents: Sequence[Document], given: Iterable[tuple[object, object]], allow_missing: bool
) -> dict[str, Prediction]:
    """Gives the predictions for these documents by id. One error names all missing, repeated and unknown ids."""
    if task.by_likelihood:
        raise LegalError(
            f"{task.spec.name} is scored by a model's likelihoods, which predictions lack. Score a ranking on a task "
            "outside legal_base, without legal_decoding=likelihood."
        )
    pairs = [(squeeze(str(document_id)), value) for document_id, value in given]
    counts = Counter(document_id for document_id, _ in pairs)
    known = {document.id for document in task.documents}
    unknown = [document_id for document_id in counts if document_id not in known]
    missing = [document.id for document in documents if document.id not in counts]
    faults, remarks = [], []
    if repeated := [document_id for document_id, count in counts.items() if count > 1]:
        faults.append(f"{_some(repeated, 'id')} given twice or more. Keep one prediction for each.")
    if len(unknown) > sum(task.left_out.values()) or (unknown and len(missing) == len(documents)):
        faults.append(f"{_some(unknown, 'id')} unknown. The task's ids look like {documents[0].id!r}.")
    elif unknown:
        # They may be those of the rows that the task leaves out.
        remarks.append(f"{_some(unknown, 'id')} not among those scored, and ignored.")
    if missing and allow_missing and len(missing) < len(documents):
        remarks.append(
            f"{_some(missing, 'id')} missing. The score is for the others, and ranks only with runs on those."
        )
    elif missing:
        way_out = (
            "" if allow_missing else ' Give "" for no answer, or pass allow_missing=True to score a subset.'
        )
        faults.append(f"{_some(missing, 'id')} missing.{way_out}")
    if faults:
        raise LegalError(f"The predictions do not match {task.spec.name}:\n  " + "\n  ".join(faults))
    for remark in remarks:
        log.warning(f"{task.spec.name}: {remark}")
    by_id = dict(pairs)
    predictions = {one.id: _prediction(by_id[one.id], one.id, task) for one in documents if one.id in by_id}
    _check_labels(task, predictions.values())
    return predictions


def scored_samples(task: Task, predictions: Mapping[str, Prediction]) -> Iterator[dict[str, Any]]:
    """Yields a sample in the harness's shape for each prediction."""
    for place, document in enumerate(task.documents):
        if (prediction := predictions.get(document.id)) is not None:
            # What the other system read is unknown, so nothing counts as cut.
            doc = logged_doc(document, task.shown(document, task.max_chars), cut=False)
            scores = score_doc(task.scorer, doc, prediction)
            logged = {"doc_id": place, "doc": doc, "target": task.answer(document.gold), "arguments": {}}
            yield logged | {
                "resps": [[prediction]],
                "filtered_resps": [prediction],
                "metrics": list(scores),
                **scores,
            }


def external_protocol(task: Task) -> Protocol:
    """Signs what the settings say of the prompts that `load` gives. How the model was asked is unknown."""
    return Protocol(prompt="external", wording=task.wording, mask="labels" if task.masked else None)


def _prediction(value: Any, document_id: str, task: Task) -> Prediction:
    value = value.tolist() if hasattr(value, "tolist") else value  # An array or a tensor.
    if value is None or isinstance(value, str):
        reply = _storable(value or "")
        return _ids_in(reply, task) or reply
    items = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(item, str | Integral) and not isinstance(item, bool) for item in items):
        raise LegalError(
            f"The prediction for {document_id!r} is {value!r:.80}. Give a reply as text, or a list of label ids or "
            "names with the best first."
        )
    return [squeeze(_storable(str(item))) for item in items]


def _storable(text: str) -> str:
    """Replaces half of a surrogate pair, which no file can hold."""
    return text.encode(errors="replace").decode()


def _ids_in(reply: str, task: Task) -> list[str]:
    """Reads a text that is nothing but label ids, where ids are not what a model is asked for."""
    if re.search(r"[^\W\d_a-f]", reply):
        return []
    items = list(filter(None, _BETWEEN_IDS.split(reply)))
    has_ids = any(task.labels.get(item, item) != item for item in items)
    return items if has_ids and all(map(_LABEL_ID.fullmatch, items)) else []


def _check_labels(task: Task, predictions: Iterable[Prediction]) -> None:
    """Names the labels that the task lacks. Each is a miss, unless so many show that they are another task's."""
    counts = Counter(
        item for prediction in predictions if isinstance(prediction, list) for item in prediction
    )
    if not (unknown := [item for item, _ in counts.most_common() if not task.scorer.knows(item)]):
        return
    fault = f"{task.spec.name}: {_some(unknown, 'label')} unknown."
    unknown_ids = sum(counts[item] for item in unknown if _LABEL_ID.fullmatch(item))
    if len(unknown) == len(counts) or 2 * unknown_ids > counts.total():
        examples = " or ".join(map(repr, dict.fromkeys(next(iter(task.labels.items())))))
        raise LegalError(f"{fault} Its labels look like {examples}. Check the task's level and language.")
    log.warning(f"{fault} Each keeps its rank as a miss.")


def _some(names: Sequence[str], noun: str) -> str:
    """Writes words like "7 ids ('a', 'b' and 5 more) are"."""
    listed = ", ".join(f"{name!r:.80}" for name in names[:_NAMED])
    if len(names) == 1:
        return f"the {noun} {listed} is"
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return f"{len(names):,} {noun}s ({listed}{more}) are"
