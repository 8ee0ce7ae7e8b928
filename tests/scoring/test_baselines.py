"""A baseline is the best rule that needs no model, and no degenerate reply beats it."""

import pytest
from support import (
    REAL_DATA,
    Scripted,
    law,
    load,
    needs_real_data,
    read_jsonl,
    run,
    save,
    verb,
    write_cell,
    write_jsonl,
    write_laws,
)

from lm_eval_legal import task_folder
from lm_eval_legal.protocol.prompts import numbered
from lm_eval_legal.scoring.metrics import best_rule

REAL_TASKS = ["multieurlex_l1_fr", "multieurlex_l1_lt", "multieurlex_l2_en", "multieurlex_el"]
REAL_TASKS += [f"mlb_{path.name}" for path in sorted(REAL_DATA.glob("mlb/*"))]
FLOODS = {
    "pl": "- art. 1-60 k.c.\n- art. 400-460 k.c.\n- art. 480-540 k.c.\n- k.p.c.\n- k.k.\n- Prawo bankowe\n",
    "cz": "- § 100 až 160 o. s. ř.\n- o. z.\n- advokátní tarif\n- zákon č. 168/1999 Sb.\n- trestní zákoník\n",
}


def baseline(results, task):
    record = results["configs"][task]["metadata"]["legal_run"]
    return record["baseline_name"], record["baseline"]


def degenerate_replies(task):
    """Functions of a request. The constants know the examples and the label list, as a model does."""
    names = list(task.labels.values())
    constants = [task.answer(one.gold) for one in task.pool[:3]]
    if task.headline == "acc":
        constants += [*names, "\n".join(names), ", ".join(names), " or ".join(names)]
    elif task.headline == "mrp":
        constants += [numbered(names), "\n".join(names), numbered(names[:1] * 20), numbered(names[::-1])]
    else:
        flood = FLOODS[task.cell.country]
        # The last item looks cut off.
        constants += [
            flood,
            f"{constants[0]}\n- art. 1-60, 400-460, 480-540 k.c. w zw. z",
            flood.rstrip() + " w",
        ]
    return [
        *(lambda request, reply=reply: reply for reply in [*constants, task.template.instruction]),
        lambda request: request.doc["text"],
        lambda request: "Here it is: " + " ".join(request.doc["text"].split()),
        lambda request: "\n".join(f"- {line}" for line in request.doc["text"].splitlines()),
        lambda request: request.doc["text"][len(request.doc["text"]) // 2 :],
        lambda request: request.args[0],
    ]


@pytest.mark.parametrize(
    "name",
    [
        *(f"legal_sample_{kind}" for kind in ("ranking", "classification", "extraction")),
        *(pytest.param(name, marks=needs_real_data) for name in REAL_TASKS),
    ],
)
def test_no_degenerate_reply_beats_the_baseline(name):
    folder = REAL_DATA if name in REAL_TASKS else task_folder()
    loaded = load(name, folder)
    loaded.build_all_requests()
    task = loaded.task
    best = best_rule(task.rule_scores(task.documents), task.headline).score
    for reply in degenerate_replies(task):
        found = [loaded.process_results(one.doc, [reply(one)])[task.headline] for one in loaded.instances]
        assert sum(found) / len(found) <= best + 1e-9, reply(loaded.instances[0])[:200]


@needs_real_data
@pytest.mark.parametrize("name", ["mlb_ne_pl", "mlb_ne_cz", "mlb_jfc_cz", "mlb_jfc_ua", "multieurlex_l1_en"])
def test_a_copy_of_the_document_is_no_answer(name):
    results = run(name, Scripted(lambda request: request.doc["text"]), REAL_DATA)
    assert results["results"][name]["unparsed,none"] == 1


def test_label_frequency_leaves_out_the_law_that_it_scores(tmp_path):
    write_laws(
        tmp_path, [law("1", ["7"]), law("2", ["8"]), law("3", ["8"]), law("4", ["8"]), law("5", ["9", "7"])]
    )
    # Fitted on all five, law 5 would get its own label 7 at rank 2 as well.
    assert baseline(run("multieurlex_en", Scripted(), tmp_path), "multieurlex_en") == ("label frequency", 0.1)


def test_the_best_rule_is_named_in_the_report(tmp_path):
    rows = [("Sąd Najwyższy", "supreme"), ("w Sądzie Okręgowym", "common"), ("Sąd Rejonowy", "common")]
    listed = [{"id": n, "text": text, "label": label} for n, (text, label) in enumerate(rows)]
    write_jsonl(write_cell(tmp_path, "ctc_pl", ["common"]) / "mlb/ctc_pl/test.jsonl", listed)
    results = run("mlb_ctc_pl", Scripted(), tmp_path)
    assert baseline(results, "mlb_ctc_pl") == ("label words", 1)
    assert "Baseline: label words" in verb("report", save(results, tmp_path / "results", "m"))
    assert baseline(run("mlb_ctc_pl", Scripted(), tmp_path, {"mask": "labels"}), "mlb_ctc_pl") == (
        "majority class",
        2 / 3,
    )


def test_a_balanced_cell_has_the_baseline_of_a_constant_answer(tmp_path):
    results = run("mlb_ctc_pl", Scripted(), write_cell(tmp_path, "ctc_pl", ["common", "supreme"] * 3))
    assert baseline(results, "mlb_ctc_pl") == ("majority class", 0.5)


@needs_real_data
def test_the_baselines_of_the_real_cells():
    results = run("mlb_ctc_pl,mlb_ne_pl,mlb_ne_cz", Scripted(), REAL_DATA)
    found = {task: baseline(results, task) for task in results["configs"]}
    assert found["mlb_ctc_pl"] == ("label words", 34 / 35)
    assert found["mlb_ne_pl"] == ("first citation", pytest.approx(0.5, abs=0.03))
    assert found["mlb_ne_cz"] == ("every citation", pytest.approx(0.62, abs=0.05))


@needs_real_data
def test_label_frequency_on_two_hundred_real_laws(tmp_path):
    rows = read_jsonl(REAL_DATA / "replies/multieurlex_gemini_rankings.jsonl")
    (tmp_path / "eurovoc").symlink_to(REAL_DATA / "eurovoc")
    laws = [law(str(row["test_row"]), row["gold"]) for row in rows if row["language"] == "en"]
    write_jsonl(tmp_path / "multieurlex/test.jsonl", laws)
    name, score = baseline(run("multieurlex_en", Scripted(), tmp_path), "multieurlex_en")
    assert name == "label frequency" and score == pytest.approx(0.168, abs=0.003)
