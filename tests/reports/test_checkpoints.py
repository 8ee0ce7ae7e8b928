from math import log
from pathlib import Path

import pytest
from support import Weighing, right_on

from lm_eval_legal.protocol.identity import Identity
from lm_eval_legal.reports.checkpoints import checkpoint_of
from lm_eval_legal.reports.runs import Run


@pytest.mark.parametrize(
    ("name", "arguments", "model", "step"),
    [
        ("pythia-1.4b", {"revision": "step143000"}, "pythia-1.4b (revision=*)", 143000),
        ("OLMo-2", {"revision": "stage1-step1000-tokens5B"}, "OLMo-2 (revision=stage1-*)", 1000),
        ("m", {"subfolder": "checkpoint-500"}, "m (subfolder=*)", 500),
        ("m", {"revision": "2000"}, "m (revision=*)", 2000),
        ("runs/7/iter_0002000/hf", {}, "runs/7/*/hf", 2000),
        ("runs/a/global_step20", {"tokenizer": "runs/a/global_step20"}, "runs/a/* (tokenizer=runs/a/*)", 20),
        ("runs/a/10000", {}, "runs/a/*", 10000),
        ("TinyLlama-1.1B-step-50K-105b", {}, "TinyLlama-1.1B-*", 50_000),
        ("m", {"peft": "out/checkpoint-30"}, "m (peft=out/*)", 30),
        ("Qwen3-8B-2507", {"revision": "a1b2c3"}, "Qwen3-8B-2507 (revision=a1b2c3)", None),
        ("stepfun-ai/Jupiter2", {}, "stepfun-ai/Jupiter2", None),
    ],
)
def test_the_step_of_a_checkpoint(name, arguments, model, step):
    assert checkpoint_of(Run(Path(), name, Identity(arguments), 0)) == (model, step)


def test_checkpoints_are_a_curve_in_the_order_of_their_steps(evaluate, report, tmp_path):
    for step, bits in ((10000, 1), (2000, 2), (500, 3)):
        config = {"model_args": {"revision": f"step{step}"}}
        model = Weighing(
            lambda request, bits=bits: -(bits + request.doc_id % 2) * log(2) * len(request.args[1])
        )
        evaluate("m", model, "legal_base_multieurlex_l1_en,legal_base_multieurlex_l1_de", config=config)
        evaluate("m", right_on(lambda n, bits=bits: n < 40 - 10 * bits), config=config)
    evaluate("other", right_on(bool), config={"model_args": {"revision": "step7"}})
    result = report("--html", tmp_path / "page.html")
    classes, bits, languages = result["checkpoints"].values()
    assert [(row["Model"], row["Step"], row["acc"]) for row in classes] == [
        ("m (revision=*)", step, score)
        for step, score in (("500", "25.0"), ("2000", "50.0"), ("10000", "75.0"))
    ]
    assert [row["bpb"] for row in bits] == ["3.500", "2.500", "1.500"] and bits[0]["95% interval"].startswith(
        "3.3"
    )
    assert list(languages[0]) == ["Step", "de", "en"] and languages[2]["de"].startswith("1.500 (1.3")
    assert (tmp_path / "page.html").read_text().count('<img alt="Score against step') == 2
    (overview,) = (rows for title, rows in result["overview"].items() if title.startswith("Scores"))
    steps = [row["Model"] for row in overview if "likelihood" in row["Protocol"]]
    assert steps == [f"m (revision=step{step})" for step in (500, 2000, 10000)]
    board = next(board for board in result["boards"] if board["name"] == "legal_base")
    assert [(one["score"], one["rank"]) for one in board["standings"]] == [(1.5, 1), (2.5, 2), (3.5, 3)]
