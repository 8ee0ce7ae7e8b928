"""Holds a result's scores against its samples and, for a submission, against the data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf, isclose
from typing import NamedTuple

from lm_eval_legal.messages import LegalError, log, progress
from lm_eval_legal.protocol.record import score_doc
from lm_eval_legal.reports.reference import JoinedLog, Reference
from lm_eval_legal.reports.runs import Result, Sample
from lm_eval_legal.reports.samples import LabelCounts, Samples
from lm_eval_legal.reports.standard import departures, prompt_departures
from lm_eval_legal.scoring.metrics import BPB, aggregate

# A submission gives six decimals.
TOLERANCE = 1e-6
UNVERIFIABLE = "it was submitted without replies, so it is unverifiable"


class Findings(NamedTuple):
    """A submitted result after its check, with what keeps it from being verified and from being standard."""

    result: Result
    obstacles: list[str]
    departures: list[str]


def examine(
    results: Sequence[Result], reference: Reference, counts: Mapping[str, LabelCounts]
) -> list[Result]:
    """Gives the results with their samples, contradictions and remarks."""
    examined = []
    for result in progress(sorted(results, key=lambda result: result.task), "Reading samples"):
        own_counts = None if result.spec.made_up else counts.get(result.spec.level or "")
        if result.run.is_submitted:
            examined.append(_with_remark(check_submitted(result, reference, own_counts)))
        else:
            examined.append(with_logged_samples(result, own_counts))
    return examined


def with_logged_samples(result: Result, counts: LabelCounts | None = None) -> Result:
    """Adds the samples if they are whole and give the score, and a contradiction if they cannot give it."""
    if not result.log:
        return result
    try:
        samples = list(result.log.read(with_texts=False))
    except LegalError as error:
        log.warning(f"Not using the samples of {result.task}: {error}.")
        return result
    total, missing = sum(sample.score for sample in samples), result.size - len(samples)
    most = total + (inf if missing and result.headline == BPB else missing)
    distinct = len({sample.doc["id"] for sample in samples})
    if missing < 0 or distinct < len(samples) or (missing and result.run.is_submitted):
        found = f"it has {len(samples):,} samples of {distinct:,} documents, and claims {result.size:,}"
    elif not total / result.size - TOLERANCE <= result.score <= most / result.size + TOLERANCE:
        found = _differs(result.headline, result.score, total / max(1, len(samples)))
    elif missing:
        log.warning(f"Not using the samples of {result.task} in {result.run.path}: {missing:,} are missing.")
        return result
    else:
        return replace(result, samples=Samples.of(result, samples, counts))
    return _contradicted(result, found)


def check_submitted(result: Result, reference: Reference, counts: LabelCounts | None = None) -> Findings:
    """Scores a submitted result's replies again on the data, as far as that is possible."""
    claimed = with_logged_samples(result)
    if not result.log:
        return Findings(claimed, [UNVERIFIABLE], departures(result))
    if obstacle := _obstacle(result, reference):
        return Findings(claimed, [obstacle], departures(result))
    ids = {sample.doc["id"] for sample in result.log.read()}
    of_prompt = list(prompt_departures(result, reference.task(result)))
    if not (record := reference.record(result, ids)):
        mismatch = reference.mismatch(result, ids)
        return Findings(reference.disowned(claimed), [mismatch], departures(result) + of_prompt)
    result = replace(result, record=record, log=JoinedLog(result, reference))
    assert result.log
    samples = list(result.log.read())
    scores, differences = score_again(result, samples)
    result = _contradicted(
        replace(result, scores=scores | result.scores), *claimed.contradictions, *differences
    )
    if not result.contradictions:
        result = replace(result, samples=Samples.of(result, samples, counts))
    return Findings(result, [], departures(replace(result, scores=scores)) + of_prompt)


def score_again(result: Result, samples: Sequence[Sample]) -> tuple[dict[str, float], list[str]]:
    """Gives the metrics of the replies under the installed scorer, and how the result's differ from them."""
    scorer, headline = result.scorer, result.headline
    by_document = [score_doc(scorer, sample.doc, sample.prediction) for sample in samples]
    scores = {metric: aggregate(metric, [one[metric] for one in by_document]) for metric in by_document[0]}
    differences = []
    for metric, value in result.scores.items():
        if metric not in scores and not metric.endswith("_stderr"):
            differences.append(f"it has the unknown metric {metric!r:.80}")
        elif metric in scores and not isclose(value, scores[metric], abs_tol=TOLERANCE):
            differences.append(_differs(metric, value, scores[metric]))
    changed = sum(
        not isclose(sample.score, again[headline], abs_tol=TOLERANCE)
        for sample, again in zip(samples, by_document, strict=True)
    )
    if changed and not differences:
        differences.append(f"{changed:,} of its replies do not get the score that stands beside them")
    return scores, differences


def _obstacle(result: Result, reference: Reference) -> str | None:
    """Says why the replies cannot be scored again, if they cannot."""
    data, origin = result.record.data, result.record.origin
    if (data.scored_by or data.version) != result.kind.version:
        return "it was scored by another version of the task, so it is unverifiable"
    if result.protocol.fitted or result.redeclared.keys() - {"instruction", "examples_from", "keep", "part"}:
        return "the text that its model read is unknown, so it is unverifiable"
    if not (origin.official or result.spec.made_up or reference.data_dir):
        return "it ran on data of its own, so it is unverifiable without --data-dir"
    try:
        reference.task(result)
    except LegalError as error:
        return f"its data cannot be loaded: {error}"
    return None


def _with_remark(findings: Findings) -> Result:
    result, remarks = findings.result, ["not standard"] if findings.departures else []
    if not result.log:
        remarks.append("unverifiable")
    elif findings.obstacles:
        log.warning(f"{result.task} of {result.run.path} keeps its own scores: {findings.obstacles[0]}")
        remarks.append("not verified")
    return replace(result, remark=", ".join(["submitted", *remarks]), is_unverified=bool(findings.obstacles))


def _contradicted(result: Result, *reasons: str) -> Result:
    return replace(result, contradictions=tuple(dict.fromkeys([*result.contradictions, *reasons])))


def _differs(metric: str, claimed: float, found: float) -> str:
    return f"its {metric} is {claimed:.6f}, but its samples give {found:.6f}"
