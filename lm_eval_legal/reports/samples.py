"""Boils a task's sample file down to what a report shows. A full run's files hold gigabytes of prompts."""

import heapq
import json
import sys
from collections import Counter
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import jiter
import numpy as np

from lm_eval_legal.messages import log
from lm_eval_legal.reports.bands import LabelCounts, band_scores
from lm_eval_legal.reports.runs import Entry

_WORST = 3
_REPLY_CHARS = 600


@dataclass(frozen=True)
class Samples:
    """`values` are the headline scores in the order of `ids`, which is sorted."""

    ids: list[str]
    values: np.ndarray
    # How often each label is gold, is answered within the first R ranks, and both.
    gold: Counter[str]
    answered: Counter[str | None]
    correct: Counter[str]
    confusion: Counter[tuple[str, str | None]]
    worst: list[dict[str, Any]]
    # P@5 and R@5 by training frequency, where that is known.
    bands: dict[str, tuple[float, float]]


def read_samples(entry: Entry, counts: LabelCounts | None) -> Samples | None:
    """None, with a warning, unless the file is whole and belongs to these scores."""
    path, metric = entry.samples_path, entry.kind.headline
    if not path:
        return None
    try:
        with path.open("rb", buffering=2**20) as file:
            rows = sorted((_skim(line) for line in file if not line.isspace()), key=lambda row: row["id"])
        values = [row[metric] for row in rows]
    except (ValueError, KeyError, TypeError) as error:
        log.warning(f"Not using {path}: it is damaged ({error}).")
        return None
    if len(rows) != entry.size or abs(fmean(values) - entry.scores[metric]) > 1e-9:
        log.warning(
            f"Not using {path}: its {len(rows)} samples do not give the score in {entry.file.path.name}."
        )
        return None
    labelled = [(row["gold"], row["answer"][: len(row["gold"])]) for row in rows if row["answer"] is not None]
    return Samples(
        ids=[sys.intern(row["id"]) for row in rows],
        values=np.array(values),
        gold=Counter(label for gold, _ in labelled for label in gold),
        answered=Counter(label for _, answer in labelled for label in answer),
        correct=Counter(label for gold, answer in labelled for label in answer if label in gold),
        confusion=Counter((gold[0], answer[0]) for gold, answer in labelled)
        if metric == "acc"
        else Counter(),
        bands=band_scores(((row["gold"], row["answer"]) for row in rows), counts) if counts else {},
        worst=[
            {
                "id": row["id"],
                "score": row[metric],
                "gold": row["gold"],
                "reply": row["filtered_resps"][0][:_REPLY_CHARS],
            }
            for row in heapq.nsmallest(_WORST, rows, key=lambda row: row[metric])
            if row[metric] < 1
        ],
    )


def _skim(line: bytes) -> dict[str, Any]:
    """A sample without its text and prompt. Inside a JSON string quotes are escaped, so these marks are keys."""
    doc, text = line.find(b'"doc": {"id": '), line.find(b', "text": ')
    gold = line.find(b', "gold": [', text)
    target, reply = line.find(b'}, "target": ', gold), line.rfind(b', "filtered_resps": ')
    if 0 <= doc < text < gold < target < reply:
        return jiter.from_json(line[doc + len(b'"doc": ') : text] + line[gold:target] + line[reply:])
    sample = json.loads(line)  # Some other program has rewritten the file.
    del sample["arguments"], sample["doc"]["text"]
    return sample.pop("doc") | sample
