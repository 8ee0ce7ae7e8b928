from collections import Counter

import pytest
from support import Scripted, run, scores, write_cell

from lm_eval_legal.messages import LegalError


def test_examples_are_fixed_and_spread_over_the_labels(tmp_path):
    write_cell(tmp_path, "jfc_cz", ["nalez"] * 3, pool=["nalez"] * 9 + ["usneseni", "stanovisko"], chars=5000)
    model = Scripted()
    run("mlb_jfc_cz", model, tmp_path, num_fewshot=3)
    (shared,) = {prompt.rpartition("<text>")[0] for prompt in model.prompts}
    assert all(f"Odpověď: {label}\n" in shared for label in ("nalez", "usneseni", "stanovisko"))
    examples = [part.partition("\n</text>")[0] for part in shared.split("<text>\n")[1:]]
    assert [len(text.replace("\n[…]\n", "")) for text in examples] == [2000] * 3


def test_without_a_pool_the_same_rows_are_held_out_at_every_shot_count(tmp_path):
    write_cell(tmp_path, "ctc_pl", ["common"] * 20 + ["supreme"] * 9 + ["constitutional"], pool=[])
    zero, three = Scripted(), Scripted()
    run("mlb_ctc_pl", zero, tmp_path)
    run("mlb_ctc_pl", three, tmp_path, num_fewshot=3)
    assert [request.doc for request in zero.requests] == [request.doc for request in three.requests]
    assert len(zero.requests) == 25 and ["constitutional"] in [
        request.doc["gold"] for request in zero.requests
    ]
    assert all(request.args[0].count(request.doc["text"]) == 1 for request in three.requests)


def test_a_pool_row_that_is_also_a_test_row_is_no_example(data):
    pool = data / "mlb/ctc_pl/pool.jsonl"
    pool.write_bytes(pool.read_bytes() + (data / "mlb/ctc_pl/test.jsonl").read_bytes())
    with pytest.raises(LegalError, match="has 4 examples in its pool, and 5 were asked for"):
        run("mlb_ctc_pl", Scripted(), data, num_fewshot=5)


@pytest.mark.parametrize(("limit", "expected"), [(2, [1, 1]), (10, [1, 3, 6]), (0.5, [5, 15, 30])])
def test_a_limit_on_a_sorted_file_takes_every_class_in_proportion(limit, expected, tmp_path):
    model = Scripted()
    run(
        "mlb_ctc_pl", model, write_cell(tmp_path, "ctc_pl", ["a"] * 60 + ["b"] * 30 + ["c"] * 10), limit=limit
    )
    assert sorted(Counter(request.doc["gold"][0] for request in model.requests).values()) == expected


def test_transfer_has_ukrainian_examples_and_english_wording(data):
    write_cell(data, "ctc_ua", ["цивільна"], pool=["цивільна", "кримінальна", "господарська"])
    model = Scripted("цивільна")
    results = run("mlb_xling_ctc_pl", model, data)
    instruction, _, examples = model.prompts[0].partition("<text>")
    assert instruction.startswith("Read the court decision") and "- supreme" in instruction
    assert (
        "цивільна" not in instruction and "Answer: кримінальна" in examples and examples.count("<text>") == 3
    )
    assert scores(results, "mlb_xling_ctc_pl")["unparsed"] == 1
