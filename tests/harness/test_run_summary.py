"""What a run says about itself: the lines below the table, the errors of groups, and a user's mistakes."""

import json
import re
from statistics import stdev

import pytest
from servers import asks_about
from support import Scripted, command, law, run, save, scores, verb, write_cell, write_laws
from tiny_models import Watched

LANGUAGES = ("en", "de", "fr", "pl")


def summary(caplog, *arguments, **options):
    caplog.set_level("INFO", "lm_eval")
    caplog.clear()
    run(*arguments, **options)
    return next(message for message in caplog.messages if message.startswith("Legal scores")).splitlines()[1:]


def test_the_command_ends_with_the_summary_and_stores_no_key(server, data, tmp_path):
    server.fault = lambda body: (500, {"error": "busy"}) if asks_about(body, 0) else None
    address = server.url.replace("://", "://me:SECRET@") + "/chat/completions?key=SECRET"
    arguments = {
        "base_url": address,
        "model": "m",
        "api_key": "SECRET",
        "header": {"x": "SECRET"},
        "pin": "SECRET",
    }
    result = command(
        *("--model", "local-chat-completions", "--model_args", json.dumps(arguments | {"max_retries": 1})),
        *(
            "--tasks",
            "mlb_ctc_pl",
            "--apply_chat_template",
            "--log_samples",
            "--output_path",
            tmp_path / "out",
        ),
        *("--metadata", f"legal_data_dir={data},note=mine"),
        program="lm_eval",
    )
    table, _, below = result.stdout.partition("Legal scores")
    assert "|mlb_ctc_pl" in table and "|" not in below
    verb("report", tmp_path / "out", "--json", tmp_path / "report.json")
    (board,) = json.loads((tmp_path / "report.json").read_text())["boards"]
    low, high = board["standings"][0]["interval"]
    assert f"mlb_ctc_pl: acc 33.3 ({low:.1f} to {high:.1f}); baseline {board['baseline']:.1f}" in below
    assert '1 of 6 requests in mlb_ctc_pl failed (HTTP 500: {"error": "busy"})' in below
    config = json.loads(next((tmp_path / "out").rglob("results_*")).read_text())["configs"]["mlb_ctc_pl"]
    assert "SECRET" not in json.dumps(config) + below + (tmp_path / "report.json").read_text()
    assert config["metadata"]["note"] == "mine"


def test_a_group_has_a_line_for_each_headline_and_a_clean_run_no_remark(data, caplog):
    suite = {
        "group": "mine",
        "task": [{"task": name} for name in ("multieurlex_en", "multieurlex_de", "mlb_ctc_pl")],
        "aggregate_metric_list": [{"metric": "mrp"}],
    }
    lm = Scripted(lambda request: "1. trade" if "eurlex" in request.task_name else "supreme")
    lines = summary(caplog, [suite, "multieurlex_fr"], lm, data)
    assert [re.match(r"  (\w+: \w+) ", line)[1] for line in lines] == [
        "mine: mrp",
        "mine: acc",
        "multieurlex_fr: mrp",
    ]
    assert "mean of 2 tasks" in lines[0]


@pytest.mark.parametrize(
    ("reply", "options", "remark"),
    [
        ("No idea.", {}, "6 of 6 replies in mlb_ctc_pl were unparsed.*--num_fewshot 3"),
        ("la " * 9000, {}, "were truncated before any answer. The model writes on"),
        ("<think>" + "hm " * 9000, {}, "were truncated.*reasoning did not end"),
        ("la " * 9000, {"gen_kwargs": "max_gen_toks=5"}, "were truncated.*Your max_gen_toks is final"),
    ],
    ids=range(4),
)
def test_a_remark_names_the_cause_and_the_way_out(reply, options, remark, server, data, caplog):
    server.script = reply
    _, line = summary(caplog, "mlb_ctc_pl", server.chat(), data, apply_chat_template=True, **options)
    assert re.search(remark, line)


@pytest.mark.parametrize(
    ("gold", "odd_reply", "is_remarked"),
    [
        (["supreme", "common"], "supreme", True),
        (["supreme", "common"], "common", False),
        (["supreme"], "supreme", False),
    ],
)
def test_one_answer_to_differing_documents_is_remarked_on(gold, odd_reply, is_remarked, tmp_path, caplog):
    write_cell(tmp_path, "ctc_pl", gold * 20)
    lm = Scripted(lambda request: "supreme" if request.doc_id else odd_reply)
    _, *remarks = summary(caplog, "mlb_ctc_pl", lm, tmp_path)
    assert [line.partition(",")[0] for line in remarks] == is_remarked * [
        "40 of 40 documents in mlb_ctc_pl got the same answer"
    ]


def test_shortened_documents_are_remarked_on(tiny_llama, tmp_path, caplog):
    write_cell(tmp_path, "ctc_pl", ["supreme"] * 2, chars=9000)
    _, line = summary(caplog, "mlb_ctc_pl", Watched(tiny_llama, "supreme", max_length=1500), tmp_path)
    assert line.startswith("2 of 2 documents in mlb_ctc_pl were shortened to fit the window of 1,500 tokens")


@pytest.mark.parametrize("by_size", [False, True])
def test_the_error_of_a_group_counts_each_law_once(by_size, tmp_path):
    write_laws(tmp_path, [law(str(n), ["7"]) for n in range(12)])
    suite = {
        "group": "mine",
        "task": [{"task": f"multieurlex_{language}"} for language in LANGUAGES],
        "aggregate_metric_list": [{"metric": "mrp", "weight_by_size": by_size}],
    }

    def is_right(number, language):
        return number % 3 == 0 or (number % 2 == 0 and language == "en")

    lm = Scripted(lambda one: "1. trade policy" if is_right(one.doc_id, one.task_name[-2:]) else "1. law")
    results = run([suite], lm, tmp_path, bootstrap_iters=10)
    by_law = [sum(is_right(number, language) for language in LANGUAGES) / 4 for number in range(12)]
    expected = pytest.approx(stdev(by_law) / 12**0.5)
    assert scores(results, "mine")["mrp_stderr"] == expected
    verb("rescore", save(results, tmp_path / "results", "m"))
    rescored = json.loads(max((tmp_path / "results").rglob("results_*")).read_text())
    assert rescored["rescored_from"] and rescored["groups"]["mine"]["mrp_stderr,none"] == expected
