import json

import pytest
from support import SMOL, Scripted, command, law, run, verb, write_cell, write_jsonl, write_laws
from tiny_models import Watched
from typer.testing import CliRunner

from lm_eval_legal.cli import app
from lm_eval_legal.messages import LegalError


def write_rows(folder, cell, rows):
    listed = [{"id": n, "text": text, "label": label} for n, (text, label) in enumerate(rows)]
    write_jsonl(folder / "mlb" / cell / "test.jsonl", listed)
    write_jsonl(folder / "mlb" / cell / "pool.jsonl", [{"id": "p", "text": "pool", "label": rows[0][1]}])
    return folder


def inspect(task, folder, *options):
    result = CliRunner().invoke(
        app, ["inspect", task, "--json", "--data-dir", str(folder), *options], catch_exceptions=False
    )
    return json.loads(result.stdout)[task]


def test_classification(tmp_path):
    rows = [
        ("U S N E S E N Í soudu", "usneseni"),
        ("Proti nálezu zní usnesení", "usneseni"),
        ("x" * 9000, "usneseni"),
        ("NÁLEZ", "nalez"),
    ]
    facts = inspect("mlb_jfc_cz", write_rows(tmp_path, "jfc_cz", rows))
    assert (facts["documents"], facts["cut"], facts["characters"]["max"]) == (4, 0.25, 9000)
    assert facts["labels"] == {"usneseni": 3, "nalez": 1}
    assert facts["baseline"] == {"name": "majority class", "score": 0.75}
    assert facts["leakage"] == {"states_label": 0.75, "rule_score": 0.5}
    masked = inspect("mlb_jfc_cz", tmp_path, "--metadata", "legal_mask=labels")
    assert masked["leakage"] == {"states_label": 0, "rule_score": 0}


def test_ranking(tmp_path):
    write_laws(
        tmp_path, [law("1", ["100147", "100145"], "Energy, trade and more trading."), law("2", ["100147"])]
    )
    facts = inspect("multieurlex_l1_en", tmp_path)
    assert facts["baseline"]["score"] == 0.25
    assert facts["leakage"] == {"states_label": 0.5, "rule_score": 0.25}


def test_extraction(tmp_path):
    rows = [
        ("Zgodnie z art. 5 k.c., art. 6 k.c. i art. 7 k.c.", ["art. 5 kc"]),
        ("Bez przepisów.", ["art. 5 kc"]),
    ]
    facts = inspect("mlb_ne_pl", write_rows(tmp_path, "ne_pl", rows))
    assert (facts["baseline"]["score"], facts["leakage"]["states_label"]) == (1, 0.5)


def test_token_counts_are_those_of_a_run(data, tokenizer):
    model = Scripted()
    run("mlb_ctc_pl", model, data, num_fewshot=2)
    lengths = [len(tokenizer.encode(prompt)) for prompt in model.prompts]
    texts = [request.doc["text"] for request in model.requests]
    shared = len(tokenizer.encode(model.prompts[0].rpartition("TEST")[0] + "TEST"))
    assert inspect("mlb_ctc_pl", data, "--tokenizer", SMOL, "--num-fewshot", "2")["tokens"] == {
        "prompt_tokens": sum(lengths),
        "after_prefix_sharing": sum(lengths) - 5 * shared,
        "window_needed": max(lengths) + model.requests[0].args[1]["max_gen_toks"],
        "fertility": sum(len(tokenizer.encode(text)) for text in texts) / len(" ".join(texts).split()),
    }


@pytest.mark.parametrize(
    ("cell", "labels", "text", "masked"),
    [
        (
            "jfc_pl",
            ["SENTENCE", "DECISION"],
            "W Y R O K. Od wyroku i postanowień o wyrobach",
            "___. Od ___ i ___ o wyrobach",
        ),
        ("ctc_pl", ["supreme", "common"], "w Sądzie Najwyższym i Sądu\nOkręgowego, sąd", "w ___ i ___, sąd"),
        (
            "jfc_ua",
            ["ухвала", "вирок"],
            "УХВАЛА: ухвалою змінено вирок, у вироці",
            "___: ___ змінено ___, у ___",
        ),
        ("jfc_cz", ["rozsudek", "nalez"], "rozsudkem i v nálezu", "___ i v ___"),
        ("ctc_lt", ["baudžiamoji byla"], "baudžiamojoje byloje, baudžiamąją bylą", "___, ___"),
        (
            "cop_fr",
            ["Rejet", "Cassation"],
            "La Cour de cassation REJETTE; cassation",
            "La Cour de cassation ___; ___",
        ),
        ("ctc_nl", ["Hoger beroep"], "in hoger beroep, uw beroep", "in ___, uw beroep"),
    ],
)
def test_masking(cell, labels, text, masked, tmp_path):
    model = Scripted()
    run(
        f"mlb_{cell}",
        model,
        write_rows(tmp_path, cell, [(text, label) for label in labels]),
        {"mask": "labels"},
    )
    assert f"<text>\n{masked}\n</text>" in model.prompts[0]


def test_the_command_prints_a_table_and_names_a_mistyped_task():
    assert "majority class" in command("inspect", "legal_sample").stdout
    result = command("inspect", "mlb_ctc_lp")
    assert result.returncode == 1 and "no task 'mlb_ctc_lp'. Try mlb_ctc_" in result.stderr


def test_a_suite_gives_its_legal_members_with_their_settings(data, tmp_path):
    (suite := tmp_path / "suite.yaml").write_text("""
group: mine
task:
  - hellaswag
  - {task: mlb_ctc_pl, metadata: {legal_max_chars: 50}}
  - group: inner
    task: [{task: multieurlex_l1_fr}, {task: arc_easy, num_fewshot: 5}]
""")
    facts = json.loads(verb("inspect", suite, "--json", "--data-dir", data))
    assert {task: one["max_chars"] for task, one in facts.items()} == {
        "mlb_ctc_pl": 50,
        "multieurlex_l1_fr": 4000,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task: [", "not valid YAML"),
        ("- a", "not the YAML of a task"),
        ("task: arc", "holds no legal task"),
        ("include: x", "x is missing"),
    ],
)
def test_a_bad_task_file_is_named(text, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(LegalError, match=message):
        verb("fetch", tmp_path / "mine.yaml")


@pytest.mark.parametrize("chat", [False, True])
def test_the_prompt_that_is_shown_is_the_one_that_a_model_gets(chat, tiny_llama, tmp_path):
    write_cell(tmp_path, "ctc_pl", ["supreme", "common"], chars=9000)
    (tmp_path / "p.yaml").write_text("cue: 'Court:'")
    lm = Watched(tiny_llama, "supreme", max_length=2000)
    results = run(
        "mlb_ctc_pl", lm, tmp_path, {"prompt": tmp_path / "p.yaml"}, num_fewshot=2, apply_chat_template=chat
    )
    printed = verb(
        *(
            "inspect",
            "mlb_ctc_pl",
            "--show-prompt",
            "--num-fewshot",
            2,
            "--tokenizer",
            tiny_llama,
            "--max-length",
            2000,
        ),
        *("--metadata", f"legal_data_dir={tmp_path},legal_prompt={tmp_path}/p.yaml"),
        *(["--apply-chat-template"] if chat else []),
    )
    assert printed == results["samples"]["mlb_ctc_pl"][0]["arguments"][0][0] + "\n"
