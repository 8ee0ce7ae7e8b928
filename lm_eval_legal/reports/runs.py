"""Finds the pack's tasks in the harness's result files."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.protocol.identity import Identity, public_arguments, without_credentials
from lm_eval_legal.protocol.signature import Signature
from lm_eval_legal.tasks.base import Task
from lm_eval_legal.tasks.kinds import kind_of
from lm_eval_legal.tasks.record import RECORD_FORMAT
from lm_eval_legal.tasks.spec import TaskSpec

_RESULTS_NAME = re.compile(r"(.*)_(\d{4}-\d\d-\d\dT[\d.-]+)\.json")
_BASELINE_BEFORE_VERSION_3 = {"mrp": "label frequency", "acc": "majority class", "f1": "every citation"}
_SIZE_IN_NAME = re.compile(r"(?<![\d.x])(\d+(?:\.\d+)?)([bm])(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class ResultFile:
    path: Path
    content: dict[str, Any]
    # Another file has other weights under the same name.
    has_namesake: bool = False

    @property
    def stamp(self) -> str:
        """The time in the file's name, which its sample files share."""
        named = _RESULTS_NAME.fullmatch(self.path.name)
        return named[2] if named else ""

    @cached_property
    def identity(self) -> Identity:
        """The model as the run recorded it. Before task version 3, only the harness's config tells."""
        given = self.content.get("config", {}).get("model_args") or {}
        if isinstance(given, str):
            given = dict(pair.strip().partition("=")[::2] for pair in given.split(","))
        recorded = self.entries[0].record.get("model") or {}
        return Identity(public_arguments(recorded.get("arguments", {}) | given), recorded.get("weights"))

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
        """Only `hf` records a count. Otherwise the name may tell, as in `Qwen3-8B`."""
        if (count := self.content.get("config", {}).get("model_num_parameters") or 0) > 0:
            return count
        named = _SIZE_IN_NAME.search(Path(self.model_name).name)
        return float(named[1]) * (1e9 if named[2].lower() == "b" else 1e6) if named else None

    @cached_property
    def entries(self) -> list["Entry"]:
        configs = self.content["configs"]
        return [Entry(self, task) for task in configs if "legal_run" in (configs[task].get("metadata") or {})]


@dataclass(frozen=True, eq=False)
class Entry:
    """One task of one run."""

    file: ResultFile
    task: str

    @property
    def metadata(self) -> dict[str, Any]:
        return self.file.content["configs"][self.task]["metadata"]

    @cached_property
    def record(self) -> dict[str, Any]:
        record = self.metadata["legal_run"]
        if record["format"] > RECORD_FORMAT:
            raise LegalError(
                f"{self.file.path} was written by lm-eval-legal {record['pack_version']}. Upgrade."
            )
        return record

    @cached_property
    def spec(self) -> TaskSpec:
        return TaskSpec(**self.record["spec"])

    @property
    def kind(self) -> type[Task]:
        return kind_of(self.spec)

    @property
    def baseline_name(self) -> str:
        return self.record.get("baseline_name") or _BASELINE_BEFORE_VERSION_3[self.kind.headline]

    @cached_property
    def signature(self) -> Signature:
        return Signature.parse(self.metadata["legal_signature"])

    @cached_property
    def scores(self) -> dict[str, float]:
        """Empty for a run with --predict_only."""
        results = self.file.content["results"][self.task].items()
        return {
            key.removesuffix(",none"): value
            for key, value in results
            if key.endswith(",none") and not key.startswith("bypass") and isinstance(value, int | float)
        }

    @property
    def size(self) -> int:
        return self.file.content["n-samples"][self.task]["effective"]

    @property
    def samples_path(self) -> Path | None:
        path = self.file.path.with_name(f"samples_{self.task}_{self.file.stamp}.jsonl")
        return path if path.is_file() else None

    @property
    def recency(self) -> tuple[float, str]:
        """A rescored file keeps the date of its run, and has a later stamp."""
        return self.file.content.get("date") or 0, self.file.stamp


def find_results(paths: Iterable[Path]) -> list[ResultFile]:
    """Files that a rescored copy replaces are left out."""
    paths = list(paths)
    files = [file for path in dict.fromkeys(_json_files(paths)) if (file := _read(path)) and file.entries]
    replaced = {file.path.with_name(name) for file in files for name in file.content.get("rescored_from", ())}
    if not files:
        raise LegalError(
            f"Found no results of legal tasks in {', '.join(map(str, paths))}. Run lm_eval with --output_path."
        )
    return _tell_namesakes_apart([file for file in files if file.path not in replaced])


def _tell_namesakes_apart(files: list[ResultFile]) -> list[ResultFile]:
    """A checkpoint that was overwritten between two runs is another model."""
    weights = defaultdict(set)
    for file in files:
        if file.identity.weights:
            weights[file.model].add(file.identity.weights)
    return [
        replace(file, has_namesake=True) if file.identity.weights and len(weights[file.model]) > 1 else file
        for file in files
    ]


def with_samples(files: list[ResultFile]) -> list[ResultFile]:
    """Runs that were not logged are passed over, unless there are no others."""
    logged = [file for file in files if any(entry.samples_path for entry in file.entries)] or files
    for file in files:
        if file not in logged:
            log.warning(f"Skipping {file.path}, which has no sample files.")
    return logged


def _json_files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise LegalError(f"{path} does not exist. Give the --output_path of a run.")
        found = sorted(path.rglob("*.json")) if path.is_dir() else [path]
        for file in found:
            if file == path or _RESULTS_NAME.fullmatch(file.name) or file.name.startswith("results"):
                yield file.resolve()


def _read(path: Path) -> ResultFile | None:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        log.warning(f"Skipping {path}, which is not a readable results file: {error}")
        return None
    is_results = isinstance(content, dict) and {"results", "configs", "n-samples"} <= content.keys()
    return ResultFile(path, content) if is_results else None
