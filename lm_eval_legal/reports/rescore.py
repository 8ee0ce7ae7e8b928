"""Scores logged replies or predictions made elsewhere, and writes files in the harness's shape."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from datetime import datetime
from math import isclose
from pathlib import Path
from statistics import fmean
from typing import Any

from msgspec import structs

from lm_eval_legal import __version__, catalog
from lm_eval_legal.harness.conventions import standard_error
from lm_eval_legal.io.reading import Row, read_jsonl, read_users_jsonl, require_file
from lm_eval_legal.io.writing import replacing
from lm_eval_legal.messages import LegalError, progress
from lm_eval_legal.protocol.predictions import checked_predictions, external_protocol, scored_samples
from lm_eval_legal.protocol.record import Record, score_doc
from lm_eval_legal.protocol.settings import is_own_key
from lm_eval_legal.protocol.task import Scores, Task
from lm_eval_legal.reports.load import SampleFile, harness_run
from lm_eval_legal.reports.runs import Result, Run
from lm_eval_legal.scoring.metrics import aggregate
from lm_eval_legal.scoring.statistics import error_of_mean

# The values of each metric, by law or decision.
ByUnit = dict[str, dict[str, Any]]


def _rescored_samples(result: Result) -> Iterator[Row]:
    """Yields each logged sample with new scores. Raises unless the file has one for every document."""
    if not isinstance(result.log, SampleFile):
        raise LegalError(
            f"{result.run.path} has no sample file for {result.task}. Run lm_eval with --log_samples."
        )
    path, scorer, ids = result.log.path, result.scorer, []
    for where, sample in progress(read_jsonl(path), result.task, result.size):
        try:
            scores = score_doc(scorer, sample["doc"], sample["filtered_resps"][0])
        except (KeyError, IndexError, TypeError) as error:
            raise LegalError(
                f"{where} is not a sample of {result.task} ({error!r}). Restore the file."
            ) from None
        ids.append(sample["doc"]["id"])
        sample.pop("bypass", None)
        yield sample | {"metrics": list(scores), **scores}
    if not len(ids) == len(set(ids)) == result.size:
        raise LegalError(
            f"{path} has {len(ids)} samples of {len(set(ids))} documents; the run had {result.size}."
        )


def rescore_run(run: Run) -> Run:
    """Writes a new results file and sample files beside the old. A failure leaves none of them."""
    content, stamp = _without_secrets(run), new_stamp()
    written = []
    by_unit: dict[str, ByUnit] = {}
    try:
        for result in progress(run.results, "Rescoring"):
            written.append(run.path.with_name(f"samples_{result.task}_{stamp}.jsonl"))
            samples = logging_to(written[-1], _rescored_samples(result))
            scores = task_scores(_noting(samples, result, by_unit.setdefault(result.task, {})))
            names = {key: value for key, value in content["results"][result.task].items() if "," not in key}
            content["results"][result.task] = names | scores
            content["configs"][result.task]["metadata"] |= _as_rescored(result).as_metadata()
        for group in content.get("groups", {}):
            content["groups"][group] = content["results"][group] = _group_scores(
                group, run.content, content, by_unit
            )
        content["rescored_from"] = [*content.get("rescored_from", ()), run.path.name]
        content["rescored_with"] = __version__
        return write_results(run.path.with_name(f"results_{stamp}.json"), content)
    except BaseException:
        for path in written:
            path.unlink(missing_ok=True)
        raise


def _as_rescored(result: Result) -> Record:
    version, data = result.kind.version, result.record.data
    scored_by = None if version == data.version else version
    return structs.replace(
        result.record, model=result.run.identity, data=structs.replace(data, scored_by=scored_by)
    )


def _noting(samples: Iterable[Row], result: Result, by_unit: ByUnit) -> Iterator[Row]:
    """Passes the samples on, and keeps what the errors of groups need."""
    for sample in samples:
        unit = result.unit(sample["doc"]["id"])
        for metric in sample["metrics"]:
            by_unit.setdefault(metric, {})[unit] = sample[metric]
        yield sample


def _without_secrets(run: Run) -> dict[str, Any]:
    """Copies a run without --model_args, which the harness puts into the config and each task's metadata."""
    content = deepcopy(run.content)
    content.setdefault("config", {})["model_args"] = run.identity.arguments
    content["model_name"] = content["model_name_sanitized"] = run.model_name
    for config in content["configs"].values():
        metadata = (config.get("metadata") or {}).items()
        config["metadata"] = {key: value for key, value in metadata if is_own_key(key)}
    return content


def _group_scores(
    group: str, old: dict[str, Any], new: dict[str, Any], by_unit: Mapping[str, ByUnit]
) -> Scores:
    scores = dict(old["results"][group])
    leaves = list(_leaves(group, old["group_subtasks"]))
    # After --predict_only a group has no scores, and only the catalog tells which it should have.
    declared = catalog.index().get(group, {}).get("aggregate_metric_list", [])
    keys = [key for key in scores if "," in key and "_stderr," not in key]
    for key in keys or [f"{entry['metric']},none" for entry in declared]:
        members = [leaf for leaf in leaves if key in new["results"][leaf]]
        if by_unit.keys().isdisjoint(members):
            continue
        before = [old["results"][leaf][key] for leaf in members if key in old["results"][leaf]]
        after = [new["results"][leaf][key] for leaf in members]
        # A results file doesn't say whether a user's group weights by size, but its old number does.
        by_size = key in scores and not isclose(fmean(before), scores[key], abs_tol=1e-12)
        weights = [old["results"][leaf]["sample_len"] if by_size else 1 for leaf in members]
        error_key = key.replace(",", "_stderr,")
        errors = [new["results"][leaf].get(error_key, "N/A") for leaf in members]
        scores[key] = sum(value * weight for value, weight in zip(after, weights, strict=True)) / sum(weights)
        values = [by_unit.get(leaf, {}).get(key.partition(",")[0], {}) for leaf in members]
        scores[error_key] = "N/A" if "N/A" in errors else error_of_mean(errors, weights, values)
    return scores


def _leaves(name: str, children: dict[str, list[str]]) -> Iterator[str]:
    if not children.get(name):
        yield name
    for child in children.get(name, ()):
        yield from _leaves(child, children)


def score_file(path: Path, task: Task, model: str) -> Run:
    """Scores a JSONL of `id` and `reply`, and writes result files beside it."""
    name, pairs = task.spec.name, []
    for where, row in read_users_jsonl(require_file(path, "Check the path.")):
        if "id" not in row or "reply" not in row:
            raise LegalError(f"{where} needs an `id` and a `reply`, which is a text or a list of labels.")
        pairs.append((row["id"], row["reply"]))
    predictions = checked_predictions(task, task.documents, pairs, allow_missing=True)
    scored = [document for document in task.documents if document.id in predictions]
    samples = scored_samples(task, predictions)
    stamp = new_stamp()
    results = task_scores(logging_to(path.with_name(f"samples_{name}_{stamp}.jsonl"), samples))
    metadata = Record.of(task, scored, external_protocol(task)).as_metadata()
    content = {
        "results": {name: {"alias": name, "sample_len": len(scored), **results}},
        "configs": {name: {"task": name, "metadata": metadata}},
        "versions": {name: task.version},
        "n-samples": {name: {"original": len(task.documents), "effective": len(scored)}},
        "config": {"model": "external", "model_args": {"model": model}},
        "model_name": model,
        "date": time.time(),
    }
    return write_results(path.with_name(f"results_{stamp}.json"), content)


def task_scores(samples: Iterable[Row]) -> Scores:
    """Gives the harness's keys, means and standard errors."""
    columns: dict[str, list[Any]] = {}
    for sample in samples:
        for metric in sample["metrics"]:
            columns.setdefault(metric, []).append(sample[metric])
    scores: Scores = {}
    for metric, values in columns.items():
        scores[f"{metric},none"] = aggregate(metric, values)
        scores[f"{metric}_stderr,none"] = standard_error(metric, values)
    return scores


def new_stamp() -> str:
    return datetime.now().isoformat(timespec="microseconds").replace(":", "-")


def logging_to(path: Path, samples: Iterable[Row]) -> Iterator[Row]:
    with replacing(path) as output:
        for sample in samples:
            output.write(json.dumps(sample, ensure_ascii=False) + "\n")
            yield sample


def write_results(path: Path, content: dict[str, Any]) -> Run:
    with replacing(path) as output:
        json.dump(content, output, indent=2, ensure_ascii=False)
    return harness_run(path, content)
