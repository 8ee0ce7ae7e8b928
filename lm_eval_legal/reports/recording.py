"""Writes scores and samples in the shape of the harness's own files."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from math import sqrt
from pathlib import Path
from statistics import stdev
from typing import Any

from lm_eval_legal.files import Row
from lm_eval_legal.reports.runs import ResultFile
from lm_eval_legal.scoring.metrics import macro_f1
from lm_eval_legal.writing import replacing

Scores = dict[str, Any]


def aggregate(samples: Iterable[Row]) -> Scores:
    """The harness's keys, means and standard errors."""
    columns: dict[str, list[Any]] = {}
    for sample in samples:
        for metric in sample["metrics"]:
            columns.setdefault(metric, []).append(sample[metric])
    scores: Scores = {}
    for metric, values in columns.items():
        is_mean = metric != "macro_f1"
        scores[f"{metric},none"] = sum(values) / len(values) if is_mean else macro_f1(values)
        scores[f"{metric}_stderr,none"] = (
            stdev(values) / sqrt(len(values)) if is_mean and len(values) > 1 else "N/A"
        )
    return scores


def new_stamp() -> str:
    return datetime.now().isoformat(timespec="microseconds").replace(":", "-")


def logging_to(path: Path, samples: Iterable[Row]) -> Iterator[Row]:
    with replacing(path) as output:
        for sample in samples:
            output.write(json.dumps(sample, ensure_ascii=False) + "\n")
            yield sample


def write_results(path: Path, content: dict[str, Any]) -> ResultFile:
    with replacing(path) as output:
        json.dump(content, output, indent=2, ensure_ascii=False)
    return ResultFile(path, content)
