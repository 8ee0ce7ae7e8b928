"""Checks submissions: their replies must be complete and standard, and give every figure that they state."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import isclose
from pathlib import Path

from lm_eval_legal.messages import LegalError, progress
from lm_eval_legal.reports.examining import TOLERANCE, Findings, check_submitted
from lm_eval_legal.reports.export import entry_of, listed_standings
from lm_eval_legal.reports.load import tell_namesakes_apart
from lm_eval_legal.reports.reference import Reference
from lm_eval_legal.reports.runs import Result
from lm_eval_legal.reports.standard import by_reason
from lm_eval_legal.reports.submission import Entry, Submission, read_submission, runs_of, submission_files

# Another version of NumPy may draw other numbers for the bootstrap.
_SLACK_OF_AN_INTERVAL = 0.1


@dataclass
class Verification:
    """What was found of one file."""

    path: Path
    submission: Submission | None = None
    findings: list[Findings] = field(default_factory=list)
    # Why its scores are not confirmed.
    faults: list[str] = field(default_factory=list)
    # Why it is not standard.
    departures: list[str] = field(default_factory=list)


def verify(paths: Sequence[Path], reference: Reference) -> list[Verification]:
    files = [Verification(file) for file in submission_files(paths)]
    if not files:
        raise LegalError(f"Found no submission in {', '.join(map(str, paths))}. `export` writes one.")
    results = [(result, file) for file in files for result in _read(file)]
    # By task, so that each one's data is loaded once for all files.
    for result, file in progress(sorted(results, key=lambda pair: pair[0].task), "Scoring again"):
        file.findings.append(check_submitted(result, reference))
    for file in files:
        if file.submission:
            _conclude(file, file.submission)
    return files


def _read(file: Verification) -> list[Result]:
    try:
        submission = read_submission(file.path)
        runs = tell_namesakes_apart(runs_of(submission, file.path))
    except LegalError as error:
        file.faults.append(str(error))
        return []
    file.submission = submission
    if len({run.model for run in runs}) > 1:
        file.faults.append("its tasks were run by different models")
    return [result for run in runs for result in run.results]


def _conclude(file: Verification, submission: Submission) -> None:
    faults = {one.result: [*one.obstacles, *one.result.contradictions] for one in file.findings}
    file.faults += by_reason(faults)
    file.faults += _misstated(submission, [result for result, own in faults.items() if not own], faults)
    file.departures = by_reason({one.result: one.departures for one in file.findings})
    if not submission.standard and not file.departures:
        stated = dict.fromkeys(reason for entry in submission.results for reason in entry.nonstandard)
        file.departures = list(stated) or ["it says of itself that it is not standard"]
    elif submission.standard and file.departures:
        file.faults.append("it says that it is standard, and it is not")


def _misstated(
    submission: Submission, sound: Sequence[Result], faults: dict[Result, list[str]]
) -> Iterator[str]:
    """Compares each listed figure with the one that the replies give. A task with a fault is named already."""
    entries = (entry_of(board, standing) for board, standing in listed_standings(sound))
    expected = {(entry.task, entry.metric, entry.protocol): entry for entry in entries}
    faulty = {result.task for result, own in faults.items() if own}
    signed = {pair for entry in submission.results if entry.replies for pair in entry.signatures.items()}
    for entry in submission.results:
        if not faulty.isdisjoint([entry.task, *entry.signatures]):
            continue
        found = expected.pop((entry.task, entry.metric, entry.protocol), None)
        if (
            not found
            or found.signatures.keys() != entry.signatures.keys()
            or set(entry.signatures.items()) - signed
        ):
            yield f"{entry.task}: it is listed twice, or with a metric, protocol or signature that its replies lack"
        else:
            yield from (f"{entry.task}: {difference}" for difference in _differences(entry, found))


def _differences(stated: Entry, found: Entry) -> Iterator[str]:
    exact = 100 * TOLERANCE
    slack = exact + _SLACK_OF_AN_INTERVAL * (found.interval[1] - found.interval[0])
    figures = [
        ("score", stated.score, found.score, exact),
        ("number of documents", stated.documents, found.documents, 0),
        ("baseline", stated.baseline, found.baseline, exact),
        ("interval's lower end", stated.interval[0], found.interval[0], slack),
        ("interval's upper end", stated.interval[1], found.interval[1], slack),
        *((metric, value, found.metrics.get(metric, 0), exact) for metric, value in stated.metrics.items()),
    ]
    for name, value, right, tolerance in figures:
        if not isclose(value, right, abs_tol=tolerance):
            yield f"its {name} is given as {value:g}, and should be {right:g}"
