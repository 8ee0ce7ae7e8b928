"""Replies with the scores that they must get, sent through the harness."""

from pathlib import Path

import pytest
from support import Scripted, law, read_jsonl, run, write_cell, write_laws

CASES = [
    case for path in sorted((Path(__file__).parent / "cases").glob("*.jsonl")) for case in read_jsonl(path)
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['task']}: {case['why']}")
def test_case(case, tmp_path):
    task = case["task"]
    if task.startswith("mlb"):
        write_cell(
            tmp_path, task.removeprefix("mlb_"), [case["gold"]], pool=case.get("labels", [case["gold"]])
        )
    else:
        write_laws(tmp_path, [law("1", case["gold"])])
    (sample,) = run(task, Scripted(case["reply"]), tmp_path)["samples"][task]
    expected = {
        metric: case[metric] for metric in ("mrp", "acc", "f1", "unparsed") if case.get(metric) is not None
    }
    assert {metric: sample[metric] for metric in expected} == pytest.approx(expected)
