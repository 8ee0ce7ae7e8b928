"""Checks the runs of one model and writes them as a leaderboard submission. Only fields named here are written."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

import yaml
from huggingface_hub import EvalResult, EvalResultEntry, ModelCardData, eval_result_entries_to_yaml
from msgspec import structs

from lm_eval_legal import __version__
from lm_eval_legal.io.writing import locked, replacing
from lm_eval_legal.messages import LegalError, log, progress
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.protocol.record import rows_hash, score_doc
from lm_eval_legal.protocol.task import Prediction
from lm_eval_legal.reports.compare import Board, Standing, make_boards
from lm_eval_legal.reports.examining import score_again, with_logged_samples
from lm_eval_legal.reports.load import find_runs
from lm_eval_legal.reports.reference import Reference
from lm_eval_legal.reports.report import rounded, standing_data
from lm_eval_legal.reports.runs import Result, Sample
from lm_eval_legal.reports.standard import by_reason, departures, prompt_departures
from lm_eval_legal.reports.submission import (
    MAX_FILE_BYTES,
    SUBMISSION_FORMAT,
    Answer,
    Entry,
    Replies,
    Submission,
    Versions,
    runs_of,
)
from lm_eval_legal.reports.systems import System
from lm_eval_legal.reports.tables import unit_of
from lm_eval_legal.scoring.metrics import BPB, in_unit, rule_names
from lm_eval_legal.scoring.reasoning import split_reasoning

# Why each result is not standard.
Problems = Mapping[Result, list[str]]
Standings = Sequence[tuple[Board, Standing]]


def export(path: Path, out: Path, model: str | None, allow_nonstandard: bool) -> list[Path]:
    problems, replies, reference = {}, {}, Reference(None)
    for result in progress(_one_per_setup(_of_one_model(path, model)), "Checking"):
        result = with_logged_samples(result)
        samples, faults = _checked_samples(result)
        problems[result] = list(dict.fromkeys([*departures(result), *result.contradictions, *faults]))
        if not problems[result]:
            problems[result] = _against_official_data(result, samples, reference)
        record = structs.replace(result.record, model=result.run.identity)
        replies[result] = Replies(record, [_answer(result, sample) for sample in samples]).packed()
    if any(problems.values()) and not allow_nonstandard:
        raise LegalError(
            "This is not a standard run:\n  "
            + "\n  ".join(by_reason(problems))
            + "\nRun it again, or pass --allow-nonstandard to export it with these reasons written into the files."
        )
    standings = listed_standings(list(problems))
    files = {
        "model-index.yaml": _model_index(standings, problems),
        ".eval_results/lm_eval_legal.yaml": _eval_results(standings, problems),
        "submission.json": _within_limits(_submission(standings, problems, replies), out),
    }
    with locked(out / ".lock"):  # All three files come from one export.
        for name, text in files.items():
            with replacing(out / name) as output:
                output.write(text)
    return [out / name for name in files]


def listed_standings(results: Sequence[Result]) -> Standings:
    """Gives what a submission lists: its tasks, and the groups of which it has every task."""
    boards = [board for board in make_boards(results) if board.group_size in (None, len(board.columns))]
    return [(board, standing) for board in boards for standing in board.everyone]


def entry_of(board: Board, standing: Standing) -> Entry:
    return Entry(
        task=board.name,
        metric=board.metric,
        documents=sum(result.size for result in standing.results),
        baseline=rounded(board.metric, standing.baseline),
        baseline_name=rule_names(result.record.baseline_name for result in standing.results),
        nonstandard=[],
        **standing_data(standing),
    )


def _of_one_model(path: Path, wanted: str | None) -> list[Result]:
    runs = find_runs([path])
    chosen = [run for run in runs if wanted in (None, run.model, run.model_name)]
    if len({run.model for run in chosen}) != 1:
        models = "; ".join(sorted({run.model for run in runs}))
        raise LegalError(f"A submission is for one model. Pass --model with one of: {models}")
    results = [result for run in chosen for result in run.results if result.headline in result.scores]
    if not results:
        raise LegalError("This run has replies but no scores. Run `lm-eval-legal rescore` on it first.")
    return results


def _one_per_setup(results: Sequence[Result]) -> list[Result]:
    """Keeps the latest of each setup. A task that has a standard run sets its trial runs aside."""
    standard = {result.task for result in results if not departures(result)}
    kept = (result for result in results if result.task not in standard or not departures(result))
    return list(
        {
            (result.task, System.of(result)): result
            for result in sorted(kept, key=lambda result: result.recency)
        }.values()
    )


def _checked_samples(result: Result) -> tuple[list[Sample], list[str]]:
    """Reads the samples, scores the replies again, and hashes the logged documents again."""
    if not result.log:
        return [], ["it has no sample file to check the scores against (use --log_samples)"]
    try:
        samples = list(result.log.read())
    except LegalError as error:
        return [], [f"its samples are incomplete: {error}"]
    if len(samples) < result.size:
        return [], [f"its samples are incomplete: there are {len(samples):,} of {result.size:,}"]
    _, faults = score_again(result, samples)
    logged = [Document(one.doc["id"], "", tuple(one.doc["gold"]), 0, one.doc["digest"]) for one in samples]
    if rows_hash(logged, result.record.labels) != result.record.data.rows:
        faults.append("the documents and gold in its samples are not those of its signature")
    return samples, faults


def _against_official_data(result: Result, samples: Sequence[Sample], reference: Reference) -> list[str]:
    """Finds what `verify` would find in a result that says of itself that it is standard."""
    try:
        task = reference.task(result)
    except LegalError as error:
        log.warning(f"{result.task} is not compared with the official data, as `verify` will do. {error}")
        return []
    ids = {sample.doc["id"] for sample in samples}
    if not (record := reference.record(result, ids)):
        return [reference.mismatch(result, ids)]
    return [*departures(replace(result, record=record)), *prompt_departures(result, task)]


def _answer(result: Result, sample: Sample) -> Answer:
    doc = sample.doc
    return Answer(
        id=doc["id"],
        reply=_without_reasoning(result, sample),
        score=round(sample.score, 9),
        unparsed=sample.is_unparsed,
        at_limit=doc.get("at_limit", False),
        failed=doc.get("failed", False),
        cut=doc["cut"],
        bpb=round(doc[BPB], 9) if BPB in doc else None,
    )


def _without_reasoning(result: Result, sample: Sample) -> Prediction:
    """Drops reasoning, which is long and often quotes the document, unless that would change a score."""
    whole = sample.prediction
    if not isinstance(whole, str) or (answer := split_reasoning(whole).answer) == whole:
        return whole
    before, after = (score_doc(result.scorer, dict(sample.doc), reply) for reply in (whole, answer))
    return answer if before == after else whole


def _reasons(standing: Standing, problems: Problems) -> list[str]:
    return by_reason({result: problems[result] for result in standing.results})


def _dataset(standing: Standing) -> str:
    """Names the dataset. Scores on other data never go under the benchmark's name."""
    origin = standing.results[0].record.origin
    official = all(result.record.origin.official for result in standing.results)
    return origin.location if official else "lm-eval-legal/unofficial-data"


def _notes(standing: Standing, problems: Problems) -> str:
    reasons = _reasons(standing, problems)
    return standing.protocol + (f"; NONSTANDARD: {'; '.join(reasons)}" if reasons else "")


def _model_index(standings: Standings, problems: Problems) -> str:
    listed = [
        EvalResult(
            task_type="text-generation",
            dataset_type=_dataset(standing),
            dataset_name=board.name,
            dataset_config=board.name,
            dataset_split=standing.results[0].record.origin.split,
            metric_type=board.metric,
            metric_name=f"{board.metric}{'' if board.metric == BPB else ', %'} ({_notes(standing, problems)})",
            metric_value=round(in_unit(board.metric, standing.score), 4 if board.metric == BPB else 2),
            metric_args={"num_few_shot": standing.system.shots},
        )
        for board, standing in standings
    ]
    name = standings[0][1].results[0].run.model_name
    return ModelCardData(model_name=name, eval_results=listed).to_yaml() + "\n"


def _eval_results(standings: Standings, problems: Problems) -> str:
    listed = [
        EvalResultEntry(
            dataset_id=_dataset(standing),
            task_id=board.name,
            value=round(in_unit(board.metric, standing.score), 4 if board.metric == BPB else 2),
            dataset_revision=None if board.group_size else standing.results[0].record.origin.revision,
            date=datetime.fromtimestamp(standing.results[0].run.date, timezone.utc).strftime(
                "%Y-%m-%dT%H:%M:%SZ"
            ),
            notes=f"{board.metric} in {unit_of(board.metric)}; {_notes(standing, problems)}",
        )
        for board, standing in standings
    ]
    return yaml.safe_dump(eval_result_entries_to_yaml(listed), sort_keys=False, allow_unicode=True)


def _submission(standings: Standings, problems: Problems, replies: Mapping[Result, bytes]) -> Submission:
    entries = []
    for board, standing in standings:
        entries.append(entry := entry_of(board, standing))
        entry.nonstandard = _reasons(standing, problems)
        if not board.group_size:
            entry.date, entry.replies = standing.results[0].run.date, replies[standing.results[0]]
    runs = [result.run for result in problems]
    return Submission(
        format=SUBMISSION_FORMAT,
        model=runs[0].model_name,
        model_args=runs[0].identity.arguments,
        standard=not any(problems.values()),
        unit="percent",
        versions=Versions(
            exported_with=__version__,
            lm_eval_legal=sorted({result.record.pack_version for result in problems}),
            lm_eval=sorted({str(run.content.get("lm_eval_version", "unknown")) for run in runs}),
            tasks={result.task: result.record.data.version for result in problems},
        ),
        results=entries,
    )


def _within_limits(submission: Submission, out: Path) -> str:
    """Gives the file's text. Raises if `verify` would refuse it for its size."""
    text = submission.encoded()
    try:
        if len(text.encode()) > MAX_FILE_BYTES:
            raise LegalError(f"The submission would be over the limit of {MAX_FILE_BYTES // 10**6} MB.")
        runs_of(submission, out / "submission.json")
    except LegalError as error:
        raise LegalError(f"{error} Export fewer tasks at a time.") from None
    return text
