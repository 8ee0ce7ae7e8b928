"""Scores the logged replies of a run again."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from math import isclose
from statistics import fmean
from typing import Any

from lm_eval_legal import __version__
from lm_eval_legal.files import Row, read_jsonl
from lm_eval_legal.messages import LegalError
from lm_eval_legal.progress import progress
from lm_eval_legal.protocol.settings import is_own_key
from lm_eval_legal.reports.recording import Scores, aggregate, logging_to, new_stamp, write_results
from lm_eval_legal.reports.runs import Entry, ResultFile
from lm_eval_legal.scoring.statistics import error_of_mean
from lm_eval_legal.tasks.kinds import make_scorer
from lm_eval_legal.tasks.record import score_doc

# The values of each metric, by law or decision.
ByUnit = dict[str, dict[str, Any]]


def rescored_samples(entry: Entry) -> Iterator[Row]:
    """Each logged sample with new scores. Raises unless the file has one for every document."""
    path = entry.samples_path
    if not path:
        raise LegalError(
            f"{entry.file.path} has no sample file for {entry.task}. Run lm_eval with --log_samples."
        )
    scorer = make_scorer(entry.spec, entry.record["labels"], entry.record["instruction"])
    ids = []
    for where, sample in progress(read_jsonl(path), entry.task, entry.size):
        try:
            scores = score_doc(scorer, sample["doc"], sample["filtered_resps"][0])
        except (KeyError, IndexError, TypeError) as error:
            raise LegalError(
                f"{where} is not a sample of {entry.task} ({error!r}). Restore the file."
            ) from None
        ids.append(sample["doc"]["id"])
        sample.pop("bypass", None)
        yield sample | {"metrics": list(scores), **scores}
    if not len(ids) == len(set(ids)) == entry.size:
        raise LegalError(
            f"{path} has {len(ids)} samples of {len(set(ids))} documents; the run had {entry.size}."
        )


def rescore(file: ResultFile) -> ResultFile:
    """Writes a new results file and sample files beside the old. A failure leaves none of them."""
    content, stamp = _without_secrets(file), new_stamp()
    written = []
    by_unit: dict[str, ByUnit] = {}
    try:
        for entry in progress(file.entries, "Rescoring"):
            written.append(file.path.with_name(f"samples_{entry.task}_{stamp}.jsonl"))
            samples = logging_to(written[-1], rescored_samples(entry))
            scores = aggregate(_noting(samples, entry, by_unit.setdefault(entry.task, {})))
            names = {key: value for key, value in content["results"][entry.task].items() if "," not in key}
            content["results"][entry.task] = names | scores
            content["configs"][entry.task]["metadata"]["legal_signature"] = str(
                entry.signature.scored_by(entry.kind.version)
            )
        for group in content.get("groups", {}):
            content["groups"][group] = content["results"][group] = _group_scores(
                group, file.content, content, by_unit
            )
        content["rescored_from"] = [*content.get("rescored_from", ()), file.path.name]
        content["rescored_with"] = __version__
        return write_results(file.path.with_name(f"results_{stamp}.json"), content)
    except BaseException:
        for path in written:
            path.unlink(missing_ok=True)
        raise


def _noting(samples: Iterable[Row], entry: Entry, by_unit: ByUnit) -> Iterator[Row]:
    """Passes the samples on, and keeps what the errors of groups need."""
    for sample in samples:
        unit = entry.spec.unit(sample["doc"]["id"])
        for metric in sample["metrics"]:
            by_unit.setdefault(metric, {})[unit] = sample[metric]
        yield sample


def _without_secrets(file: ResultFile) -> dict[str, Any]:
    """The harness copies --model_args, keys and all, into the config and into every task's metadata."""
    content = deepcopy(file.content)
    content.setdefault("config", {})["model_args"] = file.identity.arguments
    content["model_name"] = content["model_name_sanitized"] = file.model_name
    for config in content["configs"].values():
        metadata = (config.get("metadata") or {}).items()
        config["metadata"] = {key: value for key, value in metadata if is_own_key(key)}
    return content


def _group_scores(
    group: str, old: dict[str, Any], new: dict[str, Any], by_unit: Mapping[str, ByUnit]
) -> Scores:
    scores = dict(old["results"][group])
    leaves = list(_leaves(group, old["group_subtasks"]))
    for key in [key for key in scores if "," in key and "_stderr," not in key]:
        members = [leaf for leaf in leaves if key in old["results"][leaf]]
        before, after = ([content["results"][leaf][key] for leaf in members] for content in (old, new))
        if by_unit.keys().isdisjoint(members):
            continue
        # A results file doesn't say whether a user's group weights by size, but its old number does.
        by_size = not isclose(fmean(before), scores[key], abs_tol=1e-12)
        weights = [old["results"][leaf]["sample_len"] if by_size else 1 for leaf in members]
        error_key = key.replace(",", "_stderr,")
        errors = [new["results"][leaf].get(error_key, "N/A") for leaf in members]
        scores[key] = _weighted(after, weights)
        values = [by_unit.get(leaf, {}).get(key.partition(",")[0], {}) for leaf in members]
        scores[error_key] = "N/A" if "N/A" in errors else error_of_mean(errors, weights, values)
    return scores


def _weighted(values: Sequence[float], weights: Sequence[int]) -> float:
    return sum(value * weight for value, weight in zip(values, weights, strict=True)) / sum(weights)


def _leaves(name: str, children: dict[str, list[str]]) -> Iterator[str]:
    if not children.get(name):
        yield name
    for child in children.get(name, ()):
        yield from _leaves(child, children)
