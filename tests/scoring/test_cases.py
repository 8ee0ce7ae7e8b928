"""Replies with the scores that they must get, sent through the harness."""

from pathlib import Path

import pytest
from support import NAMES, TRANSLATED, Scripted, law, read_jsonl, run, write_cell, write_labels, write_laws

CASES = [
    case
    for path in sorted((Path(__file__).parents[1] / "cases").glob("*.jsonl"))
    for case in read_jsonl(path)
]

MORE_NAMES = {"100148": "finance", "5985": "business activity"}
MORE_TRANSLATED = {
    **{("100159", "pt"): "energia", ("100145", "pt"): "direito", ("100159", "de"): "Energie"},
    **{("100145", "de"): "Recht", ("100147", "de"): "Handel", ("100155", "de"): "Umwelt"},
    **{
        ("100159", "fr"): "énergie",
        ("100154", "fr"): "transports",
        ("5985", "fr"): "activité de l&#39;entreprise",
    },
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['task']}: {case['why']}")
def test_case(case, tmp_path):
    task = case["task"]
    if task.startswith("mlb"):
        write_cell(
            tmp_path, task.removeprefix("mlb_"), [case["gold"]], pool=case.get("labels", [case["gold"]])
        )
    else:
        write_laws(tmp_path, [law("1", case["gold"])])
        write_labels(tmp_path, NAMES | MORE_NAMES, TRANSLATED | MORE_TRANSLATED)
    (sample,) = run(task, Scripted(case["reply"]), tmp_path)["samples"][task]
    expected = {
        metric: case[metric] for metric in ("mrp", "acc", "f1", "unparsed") if case.get(metric) is not None
    }
    assert {metric: sample[metric] for metric in expected} == pytest.approx(expected)
    assert sample.get("f1", 0) <= case.get("f1_at_most", 1)
