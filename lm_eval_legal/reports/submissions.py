"""Checks the runs of one model and writes them as a leaderboard submission. Only fields named here are written."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timezone
from math import isclose
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import EvalResult, EvalResultEntry, ModelCardData, eval_result_entries_to_yaml

from lm_eval_legal import __version__
from lm_eval_legal.io.writing import replacing
from lm_eval_legal.messages import LegalError, progress
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.protocol.record import rows_hash
from lm_eval_legal.protocol.settings import EXAMPLE_CHARS
from lm_eval_legal.reports.compare import Board, Standing, System, make_boards
from lm_eval_legal.reports.load import Result, find_runs
from lm_eval_legal.reports.report import in_percent, standing_data
from lm_eval_legal.reports.rescore import rescored_samples, task_scores

SUBMISSION_FORMAT = 1
Problems = dict[Result, list[str]]
_STANDARD_SHOTS = (0, 3)
_DEPARTURES = {
    "fitted": "documents were shortened to fit the model's window",
    "wording": "it has an instruction or a cue of its own",
    "example_seed": "it has another draw of examples",
    "lang": "legal_prompt_lang is en",
    "mask": "legal_mask is labels",
    "decoding": "legal_decoding is constrained",
    "system": "it has a system instruction",
    "temperature": "its replies were sampled, not greedy",
    "gen": "it has generation arguments of its own",
}


def export(path: Path, out: Path, model: str | None, allow_nonstandard: bool) -> list[Path]:
    results = _one_per_setup(_of_one_model(path, model))
    problems = {
        result: setup_problems(result) + sample_problems(result) for result in progress(results, "Checking")
    }
    if any(problems.values()) and not allow_nonstandard:
        raise LegalError(
            "This is not a standard run:\n  "
            + "\n  ".join(_reasons(results, problems))
            + "\nRun it again, or pass --allow-nonstandard to export it with these reasons written into the files."
        )
    boards = [board for board in make_boards(results, {}) if board.group_size in (None, len(board.columns))]
    standings = [(board, standing) for board in boards for standing in board.standings]
    files = {
        "model-index.yaml": _model_index(standings, problems),
        ".eval_results/lm_eval_legal.yaml": _eval_results(standings, problems),
        "submission.json": json.dumps(_submission(standings, problems), indent=2) + "\n",
    }
    for name, text in files.items():
        with replacing(out / name) as output:
            output.write(text)
    return [out / name for name in files]


def _of_one_model(path: Path, wanted: str | None) -> list[Result]:
    runs = find_runs([path])
    chosen = [run for run in runs if wanted in (None, run.model, run.model_name)]
    if len({run.model for run in chosen}) != 1:
        models = "; ".join(sorted({run.model for run in runs}))
        raise LegalError(f"A submission is for one model. Pass --model with one of: {models}")
    results = [result for run in chosen for result in run.results if result.kind.headline in result.scores]
    if not results:
        raise LegalError("This run has replies but no scores. Run `lm-eval-legal rescore` on it first.")
    return results


def _one_per_setup(results: Sequence[Result]) -> list[Result]:
    """Keeps the latest of each setup. A task that has a standard run sets its trial runs aside."""
    standard = {result.task for result in results if not setup_problems(result)}
    kept = (result for result in results if result.task not in standard or not setup_problems(result))
    return list(
        {
            (result.task, System.of(result)): result
            for result in sorted(kept, key=lambda result: result.recency)
        }.values()
    )


def _reasons(results: Sequence[Result], problems: Problems) -> list[str]:
    tasks = defaultdict(list)
    for result in results:
        for reason in problems[result]:
            tasks[reason].append(result.task)
    return [f"{', '.join(dict.fromkeys(names))}: {reason}" for reason, names in tasks.items()]


def _dataset(standing: Standing) -> str:
    """Names the dataset. Scores on other data never go under the benchmark's name."""
    origin = standing.results[0].record.origin
    official = all(result.record.origin.official for result in standing.results)
    return origin.location if official else "lm-eval-legal/unofficial-data"


def _notes(standing: Standing, problems: Problems) -> str:
    reasons = _reasons(standing.results, problems)
    return standing.protocol + (f"; NONSTANDARD: {'; '.join(reasons)}" if reasons else "")


def _model_index(standings: Sequence[tuple[Board, Standing]], problems: Problems) -> str:
    listed = [
        EvalResult(
            task_type="text-generation",
            dataset_type=_dataset(standing),
            dataset_name=board.name,
            dataset_config=board.name,
            dataset_split=standing.results[0].record.split,
            metric_type=board.metric,
            metric_name=f"{board.metric}, % ({_notes(standing, problems)})",
            metric_value=round(100 * standing.score, 2),
            metric_args={"num_few_shot": standing.system.shots},
        )
        for board, standing in standings
    ]
    name = standings[0][1].results[0].run.model_name
    return ModelCardData(model_name=name, eval_results=listed).to_yaml() + "\n"


def _eval_results(standings: Sequence[tuple[Board, Standing]], problems: Problems) -> str:
    listed = [
        EvalResultEntry(
            dataset_id=_dataset(standing),
            task_id=board.name,
            value=round(100 * standing.score, 2),
            dataset_revision=None if board.group_size else standing.results[0].record.origin.revision,
            date=datetime.fromtimestamp(standing.results[0].recency[0], timezone.utc).strftime(
                "%Y-%m-%dT%H:%M:%SZ"
            ),
            notes=f"{board.metric} in percent; {_notes(standing, problems)}",
        )
        for board, standing in standings
    ]
    return yaml.safe_dump(eval_result_entries_to_yaml(listed), sort_keys=False, allow_unicode=True)


def _submission(standings: Sequence[tuple[Board, Standing]], problems: Problems) -> dict[str, Any]:
    runs = [result.run for result in problems]
    return {
        "format": SUBMISSION_FORMAT,
        "model": runs[0].model_name,
        "model_args": runs[0].identity.arguments,
        "standard": not any(problems.values()),
        "unit": "percent",
        "versions": {
            "exported_with": __version__,
            "lm_eval_legal": sorted({result.record.pack_version for result in problems}),
            "lm_eval": sorted({str(run.content.get("lm_eval_version", "unknown")) for run in runs}),
            "tasks": {result.task: result.run.content["versions"][result.task] for result in problems},
        },
        "results": [
            {
                "task": board.name,
                "metric": board.metric,
                "documents": sum(result.size for result in standing.results),
                "baseline": in_percent(board.baseline),
                "baseline_name": board.baseline_name,
                **standing_data(standing),
                "nonstandard": _reasons(standing.results, problems),
            }
            for board, standing in standings
        ],
    }


def setup_problems(result: Result) -> list[str]:
    fields, record = result.protocol.fields, result.record
    problems = [reason for name, reason in _DEPARTURES.items() if name in fields]
    if result.record.data.is_subset:
        problems.append(f"it is incomplete: {result.record.data.size} documents were scored")
    if failed := round(result.scores.get("failed", 0) * result.size):
        problems.append(f"the server gave no reply for {failed} of its documents")
    if result.scores.get("truncated", 0) > 0.5:
        problems.append("most of its replies were truncated before any answer")
    if not record.origin.official:
        problems.append(f"its data is not the official download ({record.origin.location})")
    if record.split != "test":
        problems.append(f"it ran on the {record.split} split")
    if record.data.version != result.kind.version or record.data.scored_by:
        problems.append(f"it was not run with the current version of the task, {result.kind.version}")
    if fields["prompt"] == "external":
        return [*problems, "its replies were made outside the harness"]
    if fields["shots"] not in ((3,) if result.spec.examples_from else _STANDARD_SHOTS):
        problems.append(f"it has {fields['shots']} examples")
    for name, standard in (
        ("chars", result.kind.default_max_chars),
        ("example_chars", EXAMPLE_CHARS),
    ):
        if fields.get(name, standard) != standard:
            problems.append(f"its {name} budget is {fields[name]}, not {standard}")
    return problems


def sample_problems(result: Result) -> list[str]:
    """Scores the replies again, and hashes the logged documents again."""
    if not result.samples_path:
        return ["it has no sample file to check the scores against (use --log_samples)"]
    try:
        samples = [
            {name: sample[name] for name in ("doc", "metrics", *sample["metrics"])}
            for sample in rescored_samples(result)
        ]
    except LegalError as error:
        return [f"its samples are incomplete: {error}"]
    again = task_scores(samples)
    problems = [
        f"its {metric} is {value:.6f}, but its samples give {again[f'{metric},none']:.6f}"
        for metric, value in result.scores.items()
        if not metric.endswith("_stderr") and not isclose(value, again[f"{metric},none"], abs_tol=1e-9)
    ]
    logged = [
        Document(doc["id"], "", tuple(doc["gold"]), 0, doc["digest"])
        for doc in (one["doc"] for one in samples)
    ]
    if rows_hash(logged, result.record.labels) != result.record.data.rows:
        problems.append("the documents and gold in its samples are not those of its signature")
    return problems
