"""`load` and `score`, and `rescore` on the same predictions."""

import json
import subprocess
import sys

import numpy as np
import pytest
from support import (
    NAMES,
    REAL_DATA,
    Scripted,
    law,
    needs_real_data,
    run,
    scores,
    signature,
    verb,
    write_cell,
    write_jsonl,
    write_labels,
    write_laws,
)

import lm_eval_legal
from lm_eval_legal.api import load, score
from lm_eval_legal.messages import LegalError

TASKS = ["multieurlex_l1_fr", "mlb_ctc_pl", "mlb_ne_pl"]


@pytest.fixture
def data(data):
    return write_cell(data, "ne_pl", [["art. 5 k.c."], ["art. 5 k.c.", "art. 6 k.c."]] * 2)


@pytest.mark.parametrize("task", TASKS)
def test_prompts_and_scores_are_those_of_a_run(task, data):
    model = Scripted(lambda request: ["supreme", "1. trade\n2. law", "art. 5 k.c."][request.doc_id % 3])
    results = run(task, model, data, {"mask": "labels"}, num_fewshot=2)
    documents = load(task, data, mask="labels", num_fewshot=2)
    requests = model.requests
    assert [one.prompt for one in documents] == [request.args[0] for request in requests]
    assert [[one[key] for key in ("id", "text", "gold")] for one in documents] == [
        [request.doc[key] for key in ("id", "text", "gold")] for request in requests
    ]
    assert [turn["role"] for turn in documents[0].messages] == [
        "user",
        "assistant",
        "user",
        "assistant",
        "user",
    ]
    replies = {one["doc"]["id"]: one["resps"][0][0] for one in results["samples"][task]}
    ours = score(task, replies, data, legal_mask="labels")
    assert ours.pop("signature").partition("|")[0] == signature(results, task).partition("|")[0]
    assert ours == pytest.approx(
        {metric: scores(results, task)[metric] for metric in results["higher_is_better"][task]}
    )


@needs_real_data
@pytest.mark.parametrize(
    "task", ["multieurlex_it", "multieurlex_all_el", "mlb_ccp_nl", "mlb_jfc_pl", "mlb_ne_pl", "mlb_ne_cz"]
)
def test_the_gold_of_real_documents_scores_one(task):
    result = score(task, {one.id: one.gold for one in load(task, REAL_DATA)}, REAL_DATA)
    assert next(iter(result.values())) == 1 and result["unparsed"] == 0


@pytest.mark.parametrize(
    "prediction",
    [
        ["100147", "100145", "9"],
        ["Trade", "law ", "9"],
        (100147, 100145, 9),
        np.array([100147, 100145, 9]),
        "1. trade\n2. law\n3. opinion",
        "100147, 100145, 9",
        "1. 100147\n2. 100145\n3. 9",
        '["100147", "100145", "9"]',
    ],
    ids=repr,
)
def test_a_ranking_in_any_form_from_python_and_from_a_file(prediction, tmp_path):
    write_laws(tmp_path, [law("a", ["100147", "9"])])
    result = score("multieurlex_en", {"a": prediction}, tmp_path)
    assert (result["mrp"], result["r_at_5"], result["invalid"]) == (0.5, 1, 0)
    reply = prediction.tolist() if isinstance(prediction, np.ndarray) else prediction
    file = write_jsonl(tmp_path / "out/mine.jsonl", [{"id": "a", "reply": reply}])
    assert "mrp 50.0%" in verb("rescore", file, "--task", "multieurlex_en", "--data-dir", tmp_path)
    assert "mrp 50.0%" in verb("rescore", file.parent)
    verb("report", file.parent, "--json", tmp_path / "report.json")
    (standing,) = json.loads((tmp_path / "report.json").read_text())["boards"][0]["standings"]
    assert standing["signatures"] == {"multieurlex_en": result["signature"]} and standing["worst"]


def test_an_id_is_exact_where_two_labels_share_a_name(tmp_path):
    write_laws(tmp_path, [law("a", ["9"])])
    write_labels(tmp_path, NAMES | {"8": "opinion"})
    assert [score("multieurlex_en", {"a": [item]}, tmp_path)["mrp"] for item in ("8", "9", "opinion")] == [
        0,
        1,
        1,
    ]


def test_a_repeat_and_an_unknown_label_hold_their_ranks_and_are_named(tmp_path, caplog):
    write_laws(tmp_path, [law("a", ["7", "8", "9", "2460"])])
    result = score("multieurlex_en", {"a": ["7", "7", "999", "8", "9"]}, tmp_path)
    assert (result["mrp"], result["invalid"]) == (0.5, 0.4) and "'999' is unknown" in caplog.text


def test_every_missing_repeated_and_unknown_id_is_named(data):
    pairs = [(one.id, one.gold) for one in load("mlb_ctc_pl", data) if one.id != "test3"]
    with pytest.raises(LegalError) as error:
        score("mlb_ctc_pl", [*pairs, ("test1", ""), (7, "")], data)
    assert all(
        words in str(error.value)
        for words in ("'test1' is given twice", "'7' is unknown", "'test3' is missing")
    )
    result = score("mlb_ctc_pl", pairs, data, allow_missing=True)
    assert result["acc"] == 1 and "n=5/6" in result["signature"]


@pytest.mark.parametrize(
    ("task", "prediction", "message"),
    [
        ("multieurlex_en", ["1", "2", "7"], "2 labels .'1', '2'. are unknown. Its labels look like '100156'"),
        ("multieurlex_en", ["commerce"], "Check the task's level and language"),
        ("mlb_ctc_pl", 0, "'0' is unknown"),
        ("multieurlex_en", [0.9, 0.1], "list of label ids or names"),
        ("multieurlex_en", {"7", "8"}, "with the best first"),
        ("multieurlex_en", {"7": 0.9}, "with the best first"),
    ],
)
def test_what_would_score_zero_by_mistake_is_refused(task, prediction, message, data):
    with pytest.raises(LegalError, match=message):
        score(task, {one.id: prediction for one in load(task, data)}, data)


def test_mistakes_in_the_call_are_named(data):
    for call, message in (
        (lambda: load("mlb_ctc", data), "mlb_ctc is 5 tasks. Name one, such as mlb_ctc_ua"),
        (lambda: load("mlb_ctc_pl", data, maks="labels"), "Unknown setting legal_maks"),
        (lambda: score("mlb_ctc_pl", ["supreme"] * 6, data), "must map each document's id"),
        (lambda: score("mlb_ctc_pl", {}, data, allow_missing=True), "6 ids .* are missing"),
    ):
        with pytest.raises(LegalError, match=message):
            call()
    assert not hasattr(lm_eval_legal, "other")


def test_neither_torch_nor_the_harness_is_imported():
    script = """
import sys, lm_eval_legal
for task in ("legal_sample_ranking", "legal_sample_classification", "legal_sample_extraction"):
    result = lm_eval_legal.score(task, {doc.id: doc.gold for doc in lm_eval_legal.load(task)})
    print(next(iter(result.values())))
print({"torch", "transformers", "lm_eval"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["1.0", "1.0", "1.0", "set()"], done.stderr


def test_a_model_in_memory_goes_by_its_name(tiny_llama, tokenizer, data, tmp_path):
    from lm_eval.models.huggingface import HFLM
    from transformers import AutoModelForCausalLM

    named = Scripted("supreme")
    named.model_name = "my-pipeline"
    loaded = HFLM(AutoModelForCausalLM.from_pretrained(tiny_llama), tokenizer=tokenizer)
    (tmp_path / "out").mkdir()
    for number, model in enumerate((loaded, named)):
        results = run("mlb_ctc_pl", model, data, limit=1, gen_kwargs="max_gen_toks=2")
        (tmp_path / f"out/results{number}.json").write_text(json.dumps(results, default=str))
    verb("report", tmp_path / "out", "--json", tmp_path / "report.json")
    (board,) = json.loads((tmp_path / "report.json").read_text())["boards"]
    assert {one["model"] for one in board["standings"]} == {str(tiny_llama), "my-pipeline"}
