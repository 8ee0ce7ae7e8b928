"""Scores answers made elsewhere, a JSONL of `id` and `reply`, into result files that a report can read."""

import time
from pathlib import Path

from lm_eval_legal.files import read_users_jsonl, require_file
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.protocol.signature import Signature, data_part
from lm_eval_legal.reports import recording
from lm_eval_legal.reports.runs import ResultFile
from lm_eval_legal.tasks.base import Task
from lm_eval_legal.tasks.kinds import make_scorer
from lm_eval_legal.tasks.record import logged_doc, run_record, score_doc
from lm_eval_legal.text import squeeze


def score_answers(path: Path, task: Task, model: str) -> ResultFile:
    name, replies = task.spec.name, _read_replies(path, task)
    scored = [document for document in task.documents if document.id in replies]
    if len(scored) < len(task.documents):
        log.warning(
            f"{path} answers {len(scored)} of the {len(task.documents)} documents of {name}. The score is for "
            "that subset, and is ranked only with runs on the same one."
        )
    scorer = make_scorer(task.spec, task.labels, task.template.instruction)
    samples = []
    for place, document in enumerate(task.documents):
        if document.id in replies:
            # What the other system read is unknown, so nothing counts as cut.
            doc, reply = logged_doc(document, document.text, cut=False), replies[document.id]
            scores = score_doc(scorer, doc, reply)
            logged = {"doc_id": place, "doc": doc, "target": task.answer(document.gold), "arguments": {}}
            samples.append(
                logged | {"resps": [[reply]], "filtered_resps": [reply], "metrics": list(scores), **scores}
            )
    stamp = recording.new_stamp()
    results = recording.aggregate(
        recording.logging_to(path.with_name(f"samples_{name}_{stamp}.jsonl"), samples)
    )
    data = data_part(task.version, scored, len(task.documents), list(task.labels), task.origin)
    metadata = {
        "legal_signature": str(Signature(data, "prompt=external")),
        "legal_run": run_record(task, scored),
    }
    content = {
        "results": {name: {"alias": name, "sample_len": len(scored), **results}},
        "configs": {name: {"task": name, "metadata": metadata}},
        "versions": {name: task.version},
        "n-samples": {name: {"original": len(task.documents), "effective": len(scored)}},
        "config": {"model": "external", "model_args": {"model": model}},
        "model_name": model,
        "date": time.time(),
    }
    return recording.write_results(path.with_name(f"results_{stamp}.json"), content)


def _read_replies(path: Path, task: Task) -> dict[str, str]:
    known = {document.id for document in task.documents}
    replies: dict[str, str] = {}
    strangers = []
    for where, row in read_users_jsonl(require_file(path, "Check the path.")):
        if "id" not in row or not isinstance(row.get("reply", 0), str | None):
            raise LegalError(f"{where} needs an `id` and a `reply` that is a string.")
        name = squeeze(str(row["id"]))
        if name in replies:
            raise LegalError(f"{where}: the id {name!r} occurs twice. Keep one reply for it.")
        replies[name] = row["reply"] or ""
        if name not in known:
            strangers.append(f"{where}: {task.spec.name} scores no document with the id {name!r}")
    if len(strangers) > sum(task.left_out.values()) or len(strangers) == len(replies):
        raise LegalError(
            f"{strangers[0] if strangers else f'{path} is empty'}. Its ids look like {task.documents[0].id!r}."
        )
    if strangers:
        log.warning(f"{strangers[0]}; ignoring {len(strangers)} such replies.")
    return replies
