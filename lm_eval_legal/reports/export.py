"""A leaderboard submission for one model. Only fields named here are written."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import EvalResult, EvalResultEntry, ModelCardData, eval_result_entries_to_yaml

from lm_eval_legal import __version__
from lm_eval_legal.messages import LegalError
from lm_eval_legal.progress import progress
from lm_eval_legal.reports import checks
from lm_eval_legal.reports.boards import Board, Standing, System, make_boards
from lm_eval_legal.reports.report import in_percent, standing_data
from lm_eval_legal.reports.runs import Entry, find_results
from lm_eval_legal.writing import replacing

SUBMISSION_FORMAT = 1
Problems = dict[Entry, list[str]]


def export(path: Path, out: Path, model: str | None, allow_nonstandard: bool) -> list[Path]:
    entries = _one_per_setup(_of_one_model(path, model))
    problems = {
        entry: checks.setup_problems(entry) + checks.sample_problems(entry)
        for entry in progress(entries, "Checking")
    }
    if any(problems.values()) and not allow_nonstandard:
        raise LegalError(
            "This is not a standard run:\n  "
            + "\n  ".join(_reasons(entries, problems))
            + "\nRun it again, or pass --allow-nonstandard to export it with these reasons written into the files."
        )
    boards = [board for board in make_boards(entries, {}) if board.group_size in (None, len(board.columns))]
    results = [(board, standing) for board in boards for standing in board.standings]
    files = {
        "model-index.yaml": _model_index(results, problems),
        ".eval_results/lm_eval_legal.yaml": _eval_results(results, problems),
        "submission.json": json.dumps(_submission(results, problems), indent=2) + "\n",
    }
    for name, text in files.items():
        with replacing(out / name) as output:
            output.write(text)
    return [out / name for name in files]


def _of_one_model(path: Path, wanted: str | None) -> list[Entry]:
    files = find_results([path])
    chosen = [file for file in files if wanted in (None, file.model, file.model_name)]
    if len({file.model for file in chosen}) != 1:
        models = "; ".join(sorted({file.model for file in files}))
        raise LegalError(f"A submission is for one model. Pass --model with one of: {models}")
    entries = [entry for file in chosen for entry in file.entries if entry.kind.headline in entry.scores]
    if not entries:
        raise LegalError("This run has replies but no scores. Run `lm-eval-legal rescore` on it first.")
    return entries


def _one_per_setup(entries: Sequence[Entry]) -> list[Entry]:
    """The latest of each. A task that has a standard run sets its trial runs aside."""
    standard = {entry.task for entry in entries if not checks.setup_problems(entry)}
    kept = (entry for entry in entries if entry.task not in standard or not checks.setup_problems(entry))
    return list(
        {
            (entry.task, System.of(entry)): entry for entry in sorted(kept, key=lambda entry: entry.recency)
        }.values()
    )


def _reasons(entries: Sequence[Entry], problems: Problems) -> list[str]:
    tasks = defaultdict(list)
    for entry in entries:
        for reason in problems[entry]:
            tasks[reason].append(entry.task)
    return [f"{', '.join(dict.fromkeys(names))}: {reason}" for reason, names in tasks.items()]


def _dataset(standing: Standing) -> str:
    """Scores on other data never go under the benchmark's name."""
    origin = standing.entries[0].record["origin"]
    official = all(entry.record["origin"]["official"] for entry in standing.entries)
    return origin["location"] if official else "lm-eval-legal/unofficial-data"


def _notes(standing: Standing, problems: Problems) -> str:
    reasons = _reasons(standing.entries, problems)
    return standing.protocol + (f"; NONSTANDARD: {'; '.join(reasons)}" if reasons else "")


def _model_index(results: Sequence[tuple[Board, Standing]], problems: Problems) -> str:
    listed = [
        EvalResult(
            task_type="text-generation",
            dataset_type=_dataset(standing),
            dataset_name=board.name,
            dataset_config=board.name,
            dataset_split=standing.entries[0].record["split"],
            metric_type=board.metric,
            metric_name=f"{board.metric}, % ({_notes(standing, problems)})",
            metric_value=round(100 * standing.score, 2),
            metric_args={"num_few_shot": standing.system.shots},
        )
        for board, standing in results
    ]
    name = results[0][1].entries[0].file.model_name
    return ModelCardData(model_name=name, eval_results=listed).to_yaml() + "\n"


def _eval_results(results: Sequence[tuple[Board, Standing]], problems: Problems) -> str:
    listed = [
        EvalResultEntry(
            dataset_id=_dataset(standing),
            task_id=board.name,
            value=round(100 * standing.score, 2),
            dataset_revision=None if board.group_size else standing.entries[0].record["origin"]["revision"],
            date=datetime.fromtimestamp(standing.entries[0].recency[0], timezone.utc).strftime(
                "%Y-%m-%dT%H:%M:%SZ"
            ),
            notes=f"{board.metric} in percent; {_notes(standing, problems)}",
        )
        for board, standing in results
    ]
    return yaml.safe_dump(eval_result_entries_to_yaml(listed), sort_keys=False, allow_unicode=True)


def _submission(results: Sequence[tuple[Board, Standing]], problems: Problems) -> dict[str, Any]:
    files = [entry.file for entry in problems]
    return {
        "format": SUBMISSION_FORMAT,
        "model": files[0].model_name,
        "model_args": files[0].identity.arguments,
        "standard": not any(problems.values()),
        "unit": "percent",
        "versions": {
            "exported_with": __version__,
            "lm_eval_legal": sorted({entry.record["pack_version"] for entry in problems}),
            "lm_eval": sorted({str(file.content.get("lm_eval_version", "unknown")) for file in files}),
            "tasks": {entry.task: entry.file.content["versions"][entry.task] for entry in problems},
        },
        "results": [
            {
                "task": board.name,
                "metric": board.metric,
                "documents": sum(entry.size for entry in standing.entries),
                "baseline": in_percent(board.baseline),
                "baseline_name": board.baseline_name,
                **standing_data(standing),
                "nonstandard": _reasons(standing.entries, problems),
            }
            for board, standing in results
        ],
    }
