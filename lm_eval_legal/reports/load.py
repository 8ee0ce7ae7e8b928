"""Finds the pack's tasks in the harness's result files, and reads their sample files."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, TypedDict

import msgspec

from lm_eval_legal.harness.conventions import parse_model_args
from lm_eval_legal.io.reading import as_stored, check_format
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.protocol.identity import Identity, others_mark, public_arguments, without_credentials
from lm_eval_legal.protocol.record import RECORD_FORMAT, Record
from lm_eval_legal.protocol.task import Prediction
from lm_eval_legal.reports.migration import record_from_format_1
from lm_eval_legal.reports.runs import Result, Run, Sample, SampleLog, headline_of

_RESULTS_NAME = re.compile(r"(.*)_(\d{4}-\d\d-\d\dT[\d.-]+)\.json")


class _OptionalKeys(TypedDict, total=False):
    at_limit: bool
    failed: bool
    bpb: float
    gold_only: bool
    answer: list[str | None] | None


class _Doc(_OptionalKeys):
    id: str
    gold: list[str]
    digest: str
    cut: bool


class _DocWithText(_Doc):
    text: str


@dataclass(frozen=True)
class SampleFile(SampleLog):
    """A full run's files hold gigabytes of prompts, which the decoder skips. A place is an offset in bytes."""

    path: Path
    headline: str

    def read(self, places: Sequence[int] | None = None, with_texts: bool = True) -> Iterator[Sample]:
        fields: list[Any] = [
            ("doc", _DocWithText if with_texts else _Doc),
            ("filtered_resps", tuple[Prediction]),
            ("score", float),
            ("unparsed", float, 0),
        ]
        decode = msgspec.json.Decoder(
            msgspec.defstruct("Row", fields, rename={"score": self.headline})
        ).decode
        try:
            with self.path.open("rb", buffering=2**20 if places is None else -1) as file:
                for place, line in _lines(file, places):
                    row: Any = decode(line)
                    yield Sample(place, row.doc, row.filtered_resps[0], row.score, bool(row.unparsed))
        except (msgspec.MsgspecError, ValueError) as error:
            raise LegalError(f"{self.path} is damaged ({error})") from None


def _lines(file: IO[bytes], places: Sequence[int] | None) -> Iterator[tuple[int, bytes]]:
    if places is not None:
        yield from ((file.seek(place), file.readline()) for place in places)
        return
    place = 0
    for line in file:
        if not line.isspace():
            yield place, line
        place += len(line)


def find_runs(paths: Sequence[Path]) -> list[Run]:
    """Reads the harness's runs in these files and folders. Raises if there are none."""
    if not (runs := harness_runs(paths)):
        raise nothing_found(paths)
    return tell_namesakes_apart(runs)


def nothing_found(paths: Sequence[Path]) -> LegalError:
    return LegalError(
        f"Found no results of legal tasks in {', '.join(map(str, paths))}. Run lm_eval with --output_path."
    )


def harness_runs(paths: Sequence[Path]) -> list[Run]:
    """Reads the runs in these files and folders, less those that a rescored copy replaces."""
    files = (file for file, is_given in json_files(paths).items() if is_given or is_named_as_results(file))
    runs = [run for file in files if (run := _read(file))]
    replaced = {run.path.with_name(name) for run in runs for name in run.content.get("rescored_from", ())}
    return [run for run in runs if run.path not in replaced]


def json_files(paths: Iterable[Path]) -> dict[Path, bool]:
    """Lists the JSON files in these folders, and these files. It tells for each whether it was given itself."""
    files = {}
    for path in paths:
        if not path.exists():
            raise LegalError(f"{path} does not exist. Give the folder of a run or of a submission.")
        for file in sorted(path.rglob("*.json")) if path.is_dir() else [path]:
            files[file.resolve()] = file == path
    return files


def is_named_as_results(file: Path) -> bool:
    return bool(_RESULTS_NAME.fullmatch(file.name)) or file.name.startswith("results")


def tell_namesakes_apart(runs: list[Run]) -> list[Run]:
    """Marks runs of two models under one name, such as a checkpoint that was overwritten between them."""
    by_name = defaultdict(list)
    for run in runs:
        by_name[run.model].append(run)
    for namesakes in by_name.values():
        weights = {run.identity.weights for run in namesakes} - {None}
        others = {run.identity.others for run in namesakes}
        for run in namesakes:
            if len(weights) > 1 and run.identity.weights:
                run.marks.append(f"weights={run.identity.weights}")
            if len(others) > 1 and run.identity.others:
                run.marks.append(f"other arguments={run.identity.others}")
    return runs


def with_samples(runs: list[Run]) -> list[Run]:
    """Passes over runs that were not logged, unless there are no others."""
    logged = [run for run in runs if any(result.log for result in run.results)] or runs
    for run in runs:
        if run not in logged:
            log.warning(f"Skipping {run.path}, which has no sample files.")
    return logged


def _read(path: Path) -> Run | None:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        log.warning(f"Skipping {path}, which is not a readable results file: {error}")
        return None
    if not isinstance(content, dict) or not {"results", "configs", "n-samples"} <= content.keys():
        return None
    has_legal_task = any("legal_run" in (one.get("metadata") or {}) for one in content["configs"].values())
    return harness_run(path, content) if has_legal_task else None


def harness_run(path: Path, content: dict[str, Any]) -> Run:
    """Makes a run from a results file that has a legal task."""
    records = {
        task: _record(config["metadata"], f"legal_run of {task} in {path}")
        for task, config in content["configs"].items()
        if "legal_run" in (config.get("metadata") or {})
    }
    config, named = content.get("config", {}), _RESULTS_NAME.fullmatch(path.name)
    identity = _identity(next(iter(records.values())).model, parse_model_args(config.get("model_args")))
    run = Run(
        path,
        # The harness makes a random name up for a model without arguments.
        identity.name or without_credentials(str(content.get("model_name") or path.parent.name)),
        identity,
        date=content.get("date") or 0,
        stamp=named[2] if named else "",
        parameter_count=config.get("model_num_parameters") or 0,
        content=content,
    )
    run.results = [_result(run, task, record) for task, record in records.items()]
    return run


def _identity(recorded: Identity | None, given: dict[str, Any]) -> Identity:
    """Gives the model as the run recorded it. Before task version 3, only the harness's config tells."""
    recorded = recorded or Identity()
    return replace(
        recorded,
        arguments=public_arguments(recorded.arguments | given),
        others=recorded.others or others_mark(given),
    )


def _result(run: Run, task: str, record: Record) -> Result:
    scores = {
        key.removesuffix(",none"): value
        for key, value in run.content["results"][task].items()
        if key.endswith(",none") and not key.startswith("bypass") and isinstance(value, int | float)
    }
    counts, data = run.content["n-samples"][task], record.data
    # The harness counts for itself, so a subset stays one whatever the signature says.
    if counts["effective"] < data.scored:
        record = msgspec.structs.replace(
            record, data=msgspec.structs.replace(data, scored=counts["effective"])
        )
    elif counts["effective"] < counts["original"] and not data.is_subset:
        record = msgspec.structs.replace(record, data=msgspec.structs.replace(data, total=counts["original"]))
    path = run.path.with_name(f"samples_{task}_{run.stamp}.jsonl")
    samples = SampleFile(path, headline_of(record)) if path.is_file() else None
    return Result(run, task, record, scores, counts["effective"], samples)


def _record(metadata: dict[str, Any], where: str) -> Record:
    stored = metadata["legal_run"]
    if check_format(stored, RECORD_FORMAT, where) == 1:
        stored = record_from_format_1(stored, str(metadata.get("legal_signature")), where)
    return as_stored(Record, stored, RECORD_FORMAT, where)
