"""Finds the pack's tasks in the harness's result files."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from lm_eval_legal.catalog import kind_of
from lm_eval_legal.harness.conventions import parse_model_args
from lm_eval_legal.io.reading import as_stored, check_format
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.protocol.identity import Identity, public_arguments, without_credentials
from lm_eval_legal.protocol.record import RECORD_FORMAT, Protocol, Record, signature
from lm_eval_legal.protocol.settings import TaskSpec
from lm_eval_legal.protocol.task import Task
from lm_eval_legal.reports.migration import record_from_format_1

_RESULTS_NAME = re.compile(r"(.*)_(\d{4}-\d\d-\d\dT[\d.-]+)\.json")
_SIZE_IN_NAME = re.compile(r"(?<![\d.x])(\d+(?:\.\d+)?)([bm])(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Run:
    """One results file: a model on some tasks."""

    path: Path
    content: dict[str, Any]
    # Another run has other weights under the same name.
    has_namesake: bool = False

    @property
    def stamp(self) -> str:
        """The time in the file's name, which its sample files share."""
        named = _RESULTS_NAME.fullmatch(self.path.name)
        return named[2] if named else ""

    @cached_property
    def identity(self) -> Identity:
        """The model as the run recorded it. Before task version 3, only the harness's config tells."""
        given = parse_model_args(self.content.get("config", {}).get("model_args"))
        recorded = self.results[0].record.model or Identity()
        return Identity(public_arguments(recorded.arguments | given), recorded.weights)

    @property
    def model_name(self) -> str:
        # The harness makes a random name up for a model without arguments.
        return self.identity.name or without_credentials(
            str(self.content.get("model_name") or self.path.parent.name)
        )

    @property
    def model(self) -> str:
        variant = self.identity.variant + ([f"weights={self.identity.weights}"] if self.has_namesake else [])
        return f"{self.model_name} ({', '.join(variant)})" if variant else self.model_name

    @property
    def parameters(self) -> float | None:
        """The model's size. Only `hf` records it, but a name such as `Qwen3-8B` may tell."""
        if (count := self.content.get("config", {}).get("model_num_parameters") or 0) > 0:
            return count
        named = _SIZE_IN_NAME.search(Path(self.model_name).name)
        return float(named[1]) * (1e9 if named[2].lower() == "b" else 1e6) if named else None

    @cached_property
    def results(self) -> list["Result"]:
        return [
            Result(self, task, _record(config["metadata"], f"legal_run of {task} in {self.path}"))
            for task, config in self.content["configs"].items()
            if "legal_run" in (config.get("metadata") or {})
        ]


@dataclass(frozen=True, eq=False)
class Result:
    """One task of one run."""

    run: Run
    task: str
    record: Record

    @property
    def spec(self) -> TaskSpec:
        return self.record.spec

    @property
    def protocol(self) -> Protocol:
        return self.record.protocol

    @property
    def signature(self) -> str:
        return signature(self.record.data, self.protocol)

    @property
    def kind(self) -> type[Task]:
        return kind_of(self.spec)

    def unit(self, document_id: str) -> str:
        return self.kind.unit(self.spec, document_id)

    @cached_property
    def scores(self) -> dict[str, float]:
        """The value of each metric. A run with --predict_only has none."""
        return {
            key.removesuffix(",none"): value
            for key, value in self.run.content["results"][self.task].items()
            if key.endswith(",none") and not key.startswith("bypass") and isinstance(value, int | float)
        }

    @property
    def score(self) -> float:
        return self.scores[self.kind.headline]

    @property
    def size(self) -> int:
        return self.run.content["n-samples"][self.task]["effective"]

    @property
    def samples_path(self) -> Path | None:
        path = self.run.path.with_name(f"samples_{self.task}_{self.run.stamp}.jsonl")
        return path if path.is_file() else None

    @property
    def recency(self) -> tuple[float, str]:
        """A key that sorts later results last. A rescored file keeps the date of its run, and has a later stamp."""
        return self.run.content.get("date") or 0, self.run.stamp


def find_runs(paths: Iterable[Path]) -> list[Run]:
    """Reads the runs in these files and folders, less those that a rescored copy replaces."""
    paths = list(paths)
    runs = [run for path in dict.fromkeys(_json_files(paths)) if (run := _read(path)) and run.results]
    replaced = {run.path.with_name(name) for run in runs for name in run.content.get("rescored_from", ())}
    if not runs:
        raise LegalError(
            f"Found no results of legal tasks in {', '.join(map(str, paths))}. Run lm_eval with --output_path."
        )
    return _tell_namesakes_apart([run for run in runs if run.path not in replaced])


def _tell_namesakes_apart(runs: list[Run]) -> list[Run]:
    """Marks the runs of a checkpoint that was overwritten between them, which are of two models."""
    weights = defaultdict(set)
    for run in runs:
        if run.identity.weights:
            weights[run.model].add(run.identity.weights)
    return [
        replace(run, has_namesake=True) if run.identity.weights and len(weights[run.model]) > 1 else run
        for run in runs
    ]


def with_samples(runs: list[Run]) -> list[Run]:
    """Passes over runs that were not logged, unless there are no others."""
    logged = [run for run in runs if any(result.samples_path for result in run.results)] or runs
    for run in runs:
        if run not in logged:
            log.warning(f"Skipping {run.path}, which has no sample files.")
    return logged


def _json_files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise LegalError(f"{path} does not exist. Give the --output_path of a run.")
        found = sorted(path.rglob("*.json")) if path.is_dir() else [path]
        for file in found:
            if file == path or _RESULTS_NAME.fullmatch(file.name) or file.name.startswith("results"):
                yield file.resolve()


def _read(path: Path) -> Run | None:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        log.warning(f"Skipping {path}, which is not a readable results file: {error}")
        return None
    is_results = isinstance(content, dict) and {"results", "configs", "n-samples"} <= content.keys()
    return Run(path, content) if is_results else None


def _record(metadata: dict[str, Any], where: str) -> Record:
    stored = metadata["legal_run"]
    if check_format(stored, RECORD_FORMAT, where) == 1:
        stored = record_from_format_1(stored, str(metadata.get("legal_signature")), where)
    return as_stored(Record, stored, RECORD_FORMAT, where)
