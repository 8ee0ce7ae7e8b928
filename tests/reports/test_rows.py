"""What may share a row, a group and a table, and what the overview makes of it."""

import json
from pathlib import Path

import pytest
from support import (
    THREE_LANGUAGES,
    Scripted,
    edit,
    read_jsonl,
    right_on,
    run,
    save,
    verb,
    write_cell,
    write_jsonl,
)

from lm_eval_legal.protocol.prompts import numbered

ALWAYS, NEVER = (lambda n: True), (lambda n: False)


def windowed(model, tokens):
    """Gives a scripted model a window, and a token for each character."""
    model.max_length, model.tok_encode = tokens, list
    return model


def rows(board):
    return [(one["model"], one["protocol"], one["score"]) for one in board["standings"]]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"subfolder": "a"}, {"subfolder": "b"}),
        ({"base_url": "http://a/v1"}, {"base_url": "http://b/v1"}),
        ({"base_url": "http://a/v1?deployment=1"}, {"base_url": "http://a/v1?deployment=2"}),
        ({}, {"gptqmodel": True}),
    ],
)
def test_two_models_never_make_one_mean(evaluate, report, ours, theirs):
    evaluate("m", right_on(ALWAYS), "multieurlex_en", config={"model_args": ours})
    evaluate("m", right_on(NEVER), "multieurlex_fr", config={"model_args": theirs})
    ((one,), (other,)) = map(rows, report()["boards"])
    assert one[0] != other[0] and (one[2], other[2]) == (100, 0)


def test_one_model_in_several_jobs_is_one_row(evaluate, report):
    for language, batch, key, tokens in (("en", 1, "a", 9000), ("fr", 8, "b", 8000)):
        arguments = {
            "batch_size": batch,
            "api_key": key,
            "base_url": f"http://a?key={key}",
            "max_length": tokens,
        }
        evaluate(
            "m",
            windowed(right_on(ALWAYS), tokens),
            f"multieurlex_{language}",
            config={"model_args": arguments},
        )
    assert rows(report()["boards"][0]) == [("m (base_url=http://a)", "0-shot, plain", 100)]


def test_two_windows_are_two_rows_everywhere(evaluate, report, forty):
    for cell in ("ctc_pl", "ctc_ua"):
        write_cell(forty, cell, ["civil", "criminal"], chars=3000)
    evaluate("m", windowed(right_on(NEVER), 2000), "mlb_ctc_pl,mlb_ctc_ua")
    evaluate("m", windowed(right_on(ALWAYS), 9000), "mlb_ctc_pl")
    result = report()
    group, polish, _ = result["boards"]
    assert rows(group) == [
        ("m", "0-shot, plain, window of 2,000 tokens, shortened to fit in 2 of 2 tasks", 0)
    ]
    assert [one[1:] for one in rows(polish)] == [
        ("0-shot, plain, window of 9,000 tokens", 100),
        ("0-shot, plain, window of 2,000 tokens, shortened to fit", 0),
    ]
    heat_map = result["printed"].partition("Model × cell")[2].partition("baseline")[0]
    assert [line.split()[7:] for line in heat_map.splitlines() if "window" in line] == [
        ["0.0*†", "0.0*†"],
        ["100.0*"],
    ]


def test_what_tells_protocols_apart_is_in_words(evaluate, report, forty, tmp_path):
    (file := tmp_path / "short.yaml").write_text("cue: Well?")
    own = [{"group": "suite", "task": [{"task": "mlb_ctc_pl", "legal_instruction": "Which court?"}]}]
    for options in (
        {"gen_kwargs": "max_gen_toks=9"},
        {"system_instruction": "Be brief."},
        {"settings": {"prompt": file}},
        {"tasks": own},
        {"num_fewshot": 1},
    ):
        evaluate("m", right_on(ALWAYS), **options)
    write_cell(forty, "ctc_pl", ["common"] * 30 + ["supreme"] * 10, pool=["supreme"], chars=40)
    evaluate("m", right_on(ALWAYS), num_fewshot=1)
    protocols = "\n".join(one[1] for one in rows(report()["boards"][0]))
    for words in (
        "max_gen_toks=9",
        "system instruction “Be brief.”",
        "prompt file short.yaml",
        "“Which court?”",
    ):
        assert protocols.count(words) == 1
    assert protocols.count("1-shot, plain, examples ") == 2 and len(set(protocols.splitlines())) == 6


def test_own_data_neither_displaces_nor_joins_an_official_group(official, report, forty):
    official("m", tasks="mlb_cop", lm=right_on(ALWAYS))
    for cell in ("cop_fr", "jfc_fr"):
        write_cell(forty, cell, ["a", "b"])
        (forty / "mlb" / cell / "manifest.json").write_text('{"format": 1}')
    official("m", tasks="mlb_cop_fr,mlb_jfc_fr", lm=right_on(NEVER), data_dir=forty)
    official("m", tasks=[{"task": "mlb_cop_ua", "legal_keep": 5}], lm=right_on(NEVER))
    boards = report()["boards"]
    assert {board["title"]: rows(board)[0][2] for board in boards if len(board["data"]) > 1} == {
        "mlb_cop (mean acc of 2 of its 2 tasks, 20 documents)": 100,
        "mlb_fr (mean acc of 2 of its 4 tasks, 4 documents, built)": 0,
    }
    assert {board["title"] for board in boards if board["published_with_other_prompts"]} == {
        "mlb_cop_fr (10 documents)",
        "mlb_cop_ua (10 documents)",
    }


def test_published_figures_stand_under_their_own_metric(official, publish, evaluate, report, tmp_path):
    publish("pl/ne.jsonl", labels=[["art. 5 k.c."]] * 6)
    official(tasks="mlb_ne_pl")
    evaluate("m", right_on(ALWAYS))
    result = report("--markdown", file := tmp_path / "r.md")
    lines = [line.split(" | ") for line in file.read_text().splitlines()]
    header, line = (next(line for line in lines if cell in line) for cell in ("f1\\_exact", "3.7 to 4.4"))
    assert header[line.index("3.7 to 4.4")] == "f1\\_exact"
    assert [bool(board["published_with_other_prompts"]) for board in result["boards"]] == [False, True]


def test_a_limited_runs_group_keeps_its_small_members(evaluate, report):
    evaluate("m", right_on(ALWAYS), "mlb_ctc_pl,mlb_ctc_ua", limit=10)
    evaluate("m", right_on(ALWAYS), "mlb_ctc_pl,mlb_ctc_ua")
    assert sorted(board["documents"] for board in report()["boards"] if len(board["data"]) == 2) == [14, 44]


def test_rescored_runs_have_their_groups(forty, report, tmp_path):
    path = save(
        run("multieurlex_l1", right_on(lambda n: n < 10), forty, predict_only=True), tmp_path / "results", "m"
    )
    rescored = json.loads(Path(verb("rescore", path).splitlines()[0]).read_text())
    assert (
        rescored["groups"]["multieurlex_l1"]["mrp,none"]
        == rescored["results"]["multieurlex_l1"]["mrp,none"]
        == 0.25
    )
    laws = read_jsonl(forty / "multieurlex/test.jsonl")[:5]
    for task in ("multieurlex_en", "multieurlex_fr"):
        answers = [{"id": law["celex_id"], "reply": law["eurovoc_concepts"]["level_3"]} for law in laws]
        file = write_jsonl(tmp_path / "results/theirs.jsonl", answers)
        verb("rescore", file, "--task", task, "--data-dir", forty)
    groups = {board["name"]: rows(board) for board in report()["boards"] if len(board["data"]) > 1}
    assert groups == {
        "multieurlex_l1": [("m", "0-shot, plain", 25)],
        "multieurlex": [("theirs", "external", 100)],
    }


def test_a_contradicted_score_is_marked_and_not_ranked(evaluate, report, tmp_path):
    evaluate("honest", right_on(lambda n: n < 20), THREE_LANGUAGES)
    path = evaluate("edited", right_on(lambda n: n < 10), THREE_LANGUAGES)
    edit(path, lambda content: content["results"]["multieurlex_fr"].update({"mrp,none": 0.99}))
    result = report("--csv", tmp_path / "r.csv", "--html", tmp_path / "r.html")
    ranks = {board["name"]: [one["rank"] for one in board["standings"]] for board in result["boards"]}
    assert ranks["multieurlex"] == ranks["multieurlex_fr"] == [1, None] and ranks["multieurlex_en"] == [1, 2]
    assert (
        "NOT RANKED, contradicted: multieurlex_fr: its mrp is 0.990000, but its samples give 0.25"
        in result["printed"]
    )
    assert list(result["overview"]["Scores against the baseline (data folder)"][1].values()) == [
        "edited",
        "0-shot, plain",
        "✗",
    ]


def test_the_overview_has_a_column_for_each_benchmark_and_kind(evaluate, report, forty):
    write_cell(forty, "ne_pl", [["art. 5 k.c."], ["art. 6 k.c."]])
    tasks = f"mlb_ctc_pl,mlb_ctc_ua,mlb_ne_pl,{THREE_LANGUAGES}"
    evaluate("poor", Scripted("?"), tasks)
    evaluate(
        "good",
        Scripted(lambda request: numbered([request.names.get(one, one) for one in request.doc["gold"]])),
        tasks,
    )
    result = report()
    good, poor = result["overview"]["Scores against the baseline (data folder)"]
    assert list(good)[2:] == [
        "multieurlex ranking (mrp, 3 of 23 tasks)",
        "mlb_ctc classification (acc, 2 of 5 tasks)",
        "mlb_ne_pl norm extraction (f1)",
    ]
    assert (list(good.values())[3], list(poor.values())[3]) == ("100.0* (+12.5)", "0.0 (-87.5)")
    assert result["printed"].index("Overview") < result["printed"].index("Heat maps")


def test_fertility_needs_two_tokenizers(evaluate, report):
    for name in ("a", "b"):
        evaluate(name, windowed(right_on(ALWAYS), 9000))
    assert "Fertility" not in report()["printed"]


def cost(results, task="mlb_ctc_pl"):
    return results["configs"][task]["metadata"]["legal_run"]["cost"]


def test_the_cost_counts_every_request(forty, evaluate, report, tmp_path):
    model = windowed(Scripted(lambda request: "x" * request.args[1]["max_gen_toks"]), 9000)
    spent = cost(run("mlb_ctc_pl", model, forty, use_cache=str(tmp_path / "replies")))
    assert len(model.requests) > 80 and spent["seconds"] > 0
    assert spent["tokens_read"] == sum(map(len, model.prompts))
    assert spent["tokens_written"] == sum(request.args[1]["max_gen_toks"] for request in model.requests)
    assert cost(run("mlb_ctc_pl", model, forty, use_cache=str(tmp_path / "replies"))) == spent | {
        "seconds": None
    }
    evaluate("m", windowed(Scripted("common"), 9000))
    (row,) = report()["overview"]["Cost"]
    assert (row["Documents"], row["Tokens written"]) == ("40", "240")


def test_a_servers_own_count_includes_hidden_reasoning(forty, server):
    choice = {"message": {"content": "supreme"}, "finish_reason": "stop"}
    server.fault = lambda body: (
        200,
        {"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 900}},
    )
    spent = cost(run("mlb_ctc_pl", server.chat(), forty, apply_chat_template=True))
    assert (spent["tokens_read"], spent["tokens_written"]) == (280, 36_000)
