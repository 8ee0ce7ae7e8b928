"""Multi-Legal-Bench from a loopback Hub, in every layout that seems plausible."""

import io
import json

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from huggingface_hub import constants
from support import Scripted, decisions, load, run, scores, signature
from typer.testing import CliRunner

from lm_eval_legal.cli import app
from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.source import BENCHMARK, UKRAINIAN_REPOSITORY

TEST = decisions(["common", "supreme"] * 6)
POOL = decisions(["common", "supreme", "common"], "pool")
OTHER = decisions(["wrong"] * 4, "other")
PREDICTIONS = [row | {"prediction": "common"} for row in OTHER]


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def parquet(rows):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), buffer)
    return buffer.getvalue()


def renamed(rows, **names):
    return [{names.get(key, key): value for key, value in row.items()} for row in rows]


def with_class_numbers(rows):
    buffer = io.BytesIO()
    datasets.Dataset.from_list(rows).cast_column(
        "label", datasets.ClassLabel(names=["supreme", "common"])
    ).to_parquet(buffer)
    return buffer.getvalue()


CARD = """---
configs:
- config_name: pl_court_type
  data_files:
  - {split: test, path: "data/a-*"}
  - {split: train, path: data/b.jsonl}
- {config_name: nl_court_type, data_files: data/c.jsonl}
---
"""
LAYOUTS = {
    "a folder per country": {
        "pl/ctc.jsonl": jsonl(TEST),
        "pl/ctc_pool.jsonl": jsonl(POOL),
        "pl/jfc.jsonl": jsonl(OTHER),
    },
    "a file per cell": {"data/CTC-PL.parquet": parquet(TEST), "few_shot/CTC-PL.json": json.dumps(POOL)},
    "long names": {
        "court_type_classification/poland/test.jsonl": jsonl(
            renamed(TEST, text="full_text", label="court_type")
        ),
        "court_type_classification/poland/train.jsonl": jsonl(POOL),
        "court_type_classification/france/test.jsonl": jsonl(OTHER),
    },
    "shards and class numbers": {
        "pl_ctc/test-00000-of-00002.parquet": with_class_numbers(TEST[:5]),
        "pl_ctc/test-00001-of-00002.parquet": with_class_numbers(TEST[5:]),
        "pl_ctc/validation-00000-of-00001.parquet": with_class_numbers(POOL),
    },
    "shards without a total": {
        "data/ctc_pl/train-00000.parquet": parquet(TEST[:5]),
        "data/ctc_pl/train-00001.parquet": parquet(TEST[5:]),
        "data/ctc_pl/pool-00000.parquet": parquet(POOL),
    },
    "named configs": {
        "README.md": CARD,
        "data/a-1.jsonl": jsonl(TEST),
        "data/b.jsonl": jsonl(POOL),
        "data/c.jsonl": jsonl(OTHER),
    },
    "two formats": {
        "pl/ctc.jsonl": jsonl(TEST),
        "pl/ctc.parquet": parquet(TEST),
        "pl/ctc_fewshot.jsonl": jsonl(POOL),
    },
    "a split column": {
        "pl_ctc.jsonl": jsonl(
            [row | {"split": "pool"} for row in POOL] + [row | {"split": "test"} for row in TEST]
        )
    },
    "train is the test set beside a pool": {
        "pl_ctc/train.jsonl": jsonl(TEST),
        "pl_ctc/pool.jsonl": jsonl(POOL),
    },
}
CLUTTER = {
    "predictions/pl_ctc.jsonl": jsonl(OTHER),
    "results/llama/pl/ctc.jsonl": jsonl(OTHER),
    "qwen3/pl_ctc_test.jsonl": jsonl(PREDICTIONS),
    "llama/pl_ctc.jsonl": jsonl([{"id": "test0", "output": "common"}]),
    "prompts/pl_ctc.json": '{"prompt": "..."}',
    "pl/ctc_prompt.txt": "...",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(hub, layout):
    commit = hub.publish(BENCHMARK.source, LAYOUTS[layout] | CLUTTER)
    model = Scripted("common")
    results = run("mlb_ctc_pl", model, num_fewshot=3)
    assert {(r.doc["id"], *r.doc["gold"]) for r in model.requests} == {
        (row["id"], row["label"]) for row in TEST
    }
    assert model.prompts[0].count("\nPOOL") == 3
    assert f"rev={commit[:7]}" in signature(results, "mlb_ctc_pl")


def test_a_lone_train_split_is_the_test_set(hub):
    hub.publish(BENCHMARK.source, {"pl_ctc/train-00000-of-00001.parquet": parquet(TEST)})
    assert len(load("mlb_ctc_pl").eval_docs) == 8


def test_ukrainian_cells_in_the_second_repository_and_outcomes_read_only_facts(hub):
    hub.publish(BENCHMARK.source, {"pl/ctc.jsonl": jsonl(TEST)})
    rows = [
        {"doc_id": n, "text": "RULING", "facts": f"facts {n}", "dispositive": "RULING", "outcome": "denied"}
        for n in range(9)
    ]
    hub.publish(UKRAINIAN_REPOSITORY, {"case_outcome_prediction/test.jsonl": jsonl(rows)})
    model = Scripted("відмовлено")
    assert scores(run("mlb_cop_ua", model, num_fewshot=3), "mlb_cop_ua")["acc"] == 1
    assert "RULING" not in "".join(model.prompts)


@pytest.mark.parametrize("columns", [{"full_text": "t"}, {"text": "t", "dispositive": "d"}])
def test_an_outcome_task_refuses_what_may_be_the_whole_decision(hub, columns):
    hub.publish(BENCHMARK.source, {"fr/cop.jsonl": jsonl([columns | {"label": "Rejet"}])})
    with pytest.raises(LegalError, match=r"which column of fr/cop\.jsonl is the text"):
        load("mlb_cop_fr")


@pytest.mark.parametrize(
    "gold",
    [
        ["ст. 625 ЦК України"],
        [{"law": "Цивільний кодекс України", "article": "625"}],
        '[{"law": "ЦК", "article": 625}]',
    ],
)
def test_norm_gold_as_strings_or_objects(hub, gold):
    hub.publish(BENCHMARK.source, {"ua/ne.parquet": parquet(decisions([gold] * 2))})
    assert scores(run("mlb_ne_ua", Scripted("стаття 625 Цивільного кодексу")), "mlb_ne_ua")["f1"] == 1


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pl/jfc.jsonl": jsonl(TEST)} | CLUTTER, r"no data for mlb_ctc_pl.*pl/jfc\.jsonl.*legal_source"),
        ({"pl/ctc_pool.jsonl": jsonl(TEST)}, "no data for mlb_ctc_pl"),
        (
            {"v1/pl_ctc.jsonl": jsonl(TEST), "v2/pl_ctc.jsonl": jsonl(OTHER)},
            r"v1/pl_ctc.*columns id.*v2/.*legal_source",
        ),
        (
            {"pl/ctc.jsonl": jsonl(renamed(TEST, label="y"))},
            "is the label of mlb_ctc_pl; its columns are id, text, y",
        ),
        ({"pl/ctc.jsonl": jsonl(decisions([0, 1]))}, "holds numbers"),
        ({"pl/ctc.parquet": b"broken"}, r"Cannot read .*pl/ctc\.parquet"),
    ],
)
def test_a_cell_that_is_missing_or_ambiguous_is_an_error(hub, files, message):
    hub.publish(BENCHMARK.source, files)
    with pytest.raises(LegalError, match=message):
        load("mlb_ctc_pl")


def test_the_user_points_at_a_repository_revision_file_and_columns(hub):
    hub.publish("firm/cases", {"a.jsonl": jsonl(OTHER)})
    rows = {"a.jsonl": TEST, "b.jsonl": POOL}
    commit = hub.publish(
        "firm/cases", {name: jsonl(renamed(rows[name], id="n", text="x", label="y")) for name in rows}, "v1"
    )
    place = {"repo": "firm/cases", "revision": "v1", "file": "a.jsonl", "pool_file": "b.jsonl"}
    columns = {"id_column": "n", "text_column": "x", "label_column": "y"}
    results = run(
        "mlb_ctc_pl", Scripted("common"), settings={"source": {"ctc_pl": place | columns}}, num_fewshot=3
    )
    assert scores(results, "mlb_ctc_pl")["acc"] == 0.5
    assert f"n=12,rev={commit[:7]}" in signature(results, "mlb_ctc_pl")
    assert not results["configs"]["mlb_ctc_pl"]["metadata"]["legal_run"]["origin"]["official"]


def test_changed_rows_change_the_signature(hub):
    seen = set()
    for rows in (TEST, [*TEST[:-1], TEST[-1] | {"text": "edited"}]):
        hub.publish(BENCHMARK.source, {"pl/ctc.jsonl": jsonl(rows), "pl/ctc_pool.jsonl": jsonl(POOL)})
        seen.add(signature(run("mlb_ctc_pl", Scripted()), "mlb_ctc_pl").split(",")[1])
    assert len(seen) == 2


def test_offline_with_and_without_fetch(hub, monkeypatch):
    hub.publish(BENCHMARK.source, LAYOUTS["named configs"])
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(LegalError, match=r"HF_HUB_OFFLINE.*lm-eval-legal fetch"):
        load("mlb_ctc_pl")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    assert (
        CliRunner().invoke(app, ["fetch", "mlb_ctc_pl"]).stdout.startswith("mlb_ctc_pl: 12 documents ready\n")
    )
    hub.fault = "error"
    for offline in (False, True):
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
        assert len(load("mlb_ctc_pl").eval_docs) == 12


def test_a_table_without_texts_does_not_hide_the_data_beside_it(hub):
    hub.publish(BENCHMARK.source, {"pl/ctc.jsonl": jsonl(TEST), "pl/ctc_ids.jsonl": jsonl([{"id": "test0"}])})
    assert len(load("mlb_ctc_pl").eval_docs) == 8


def test_a_cached_file_that_lost_rows_is_downloaded_again_or_refused(hub, tmp_path, monkeypatch):
    hub.publish(BENCHMARK.source, {"pl/ctc.jsonl": jsonl(TEST), "pl/ctc_pool.jsonl": jsonl(POOL)})
    expected = list(load("mlb_ctc_pl").eval_docs)
    cached = next((tmp_path / "hub").rglob("ctc.jsonl"))
    cached.write_text(jsonl(TEST[:8]))
    with monkeypatch.context() as patch, pytest.raises(LegalError, match="no sound copy"):
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        load("mlb_ctc_pl")
    assert list(load("mlb_ctc_pl").eval_docs) == expected


def test_a_hub_that_does_not_answer_is_waited_for_once(hub, monkeypatch):
    hub.publish(BENCHMARK.source, {"pl/ctc.jsonl": jsonl(TEST), "pl/jfc.jsonl": jsonl(TEST)})
    expected = run("mlb_ctc_pl,mlb_jfc_pl", Scripted())["samples"]
    monkeypatch.setattr("lm_eval_legal.io.repository._PATIENCE_SECONDS", 0.3)
    monkeypatch.setattr("lm_eval_legal.io.repository._silent_hubs", set())
    hub.fault = "silent"
    assert run("mlb_ctc_pl,mlb_jfc_pl", Scripted())["samples"] == expected
    assert hub.unanswered == 1


@pytest.mark.parametrize("fault", ["error", "cut"])
def test_a_failed_download_is_named_and_the_rerun_completes(hub, fault, monkeypatch):
    hub.publish(BENCHMARK.source, {"pl/ctc.jsonl": jsonl(TEST), "pl/ctc_pool.jsonl": jsonl(POOL)})
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    hub.fault = fault
    with pytest.raises(LegalError, match=r"Cannot (list|download)"):
        load("mlb_ctc_pl")
    hub.fault = None
    assert len(load("mlb_ctc_pl").eval_docs) == len(TEST)


def origin(name, **settings):
    return load(name, **settings).task.origin


@pytest.mark.parametrize(
    ("file", "rows", "why"),
    [
        ("ctc_pl/test.parquet", 500, None),
        ("ctc_pl/test.parquet", 499, "has 499 rows, and the paper's cells have 500 or more"),
        ("data/ctc_pl/train-00000.parquet", 600, "holds the train split"),
    ],
)
def test_only_a_whole_test_split_is_official(hub, file, rows, why, caplog):
    hub.publish(BENCHMARK.source, {file: parquet(decisions((["common", "supreme"] * 300)[:rows], chars=20))})
    found = origin("mlb_ctc_pl")
    assert (found.official, found.file) == (not why, file)
    assert (why in found.why and why in caplog.text) if why else "unofficial" not in caplog.text


@pytest.mark.parametrize(
    ("task", "language", "columns", "labels"),
    [
        ("ctc_fr", "fr", {"jurisdiction": ["cc", "ca"], "solution": ["Rejet"] * 2}, {"cc", "ca"}),
        (
            "ccp_nl",
            "nl",
            {"subject_areas": [["Strafrecht"], ["a", "b"]], "label": ["x", "y"]},
            {"Strafrecht"},
        ),
        ("ctc_ua", "uk", {"justice_kind": [1, 2], "justice_kind_name": ["civil", "tax"]}, {"civil", "tax"}),
    ],
)
def test_a_countrys_table_has_a_column_for_each_task(hub, task, language, columns, labels):
    rows = [{"text": f"t{n}"} | {name: values[n % 2] for name, values in columns.items()} for n in range(600)]
    files = {f"data/{language}/{name}-00000.parquet": parquet(rows) for name in ("core", "full")}
    hub.publish(BENCHMARK.source, files | {f"results/{language}/core.parquet": parquet(OTHER)})
    loaded = load(f"mlb_{task}").task
    assert set(loaded.labels) == labels and (loaded.origin.official, loaded.origin.split) == (False, "core")


FACTS = "Позивач звернувся до суду з позовом про стягнення боргу за договором позики. " * 3
WHOLE = f"ВСТАНОВИВ:\n{FACTS}\nДослідивши докази, суд бачить SPOILER у справі.\nВИРІШИВ:\nSPOILER"


@pytest.mark.parametrize("column", ["text", "facts"])
@pytest.mark.parametrize("whole", [3, 400])
def test_an_outcome_task_reads_no_ruling_under_any_name(hub, column, whole):
    texts = [WHOLE.replace("боргу", f"{n}") for n in range(whole)] + [
        f"{FACTS}{n}" for n in range(500 - whole)
    ]
    texts.append("УХВАЛИВ: SPOILER")
    hub.publish(
        BENCHMARK.source, {"cop_ua/test.jsonl": jsonl({column: text, "label": "denied"} for text in texts)}
    )
    model = Scripted("denied")
    results = run("mlb_cop_ua", model, num_fewshot=3)
    record = results["configs"]["mlb_cop_ua"]["metadata"]["legal_run"]
    assert "SPOILER" not in "".join(model.prompts) and record["origin"]["official"] == (whole == 3)
    assert record["left_out"]["a ruling that could not be cut off"] == (1 if whole == 3 else 101)


def test_a_text_that_repeats_its_column_of_rulings_is_left_out(hub):
    ruling = "Позов задовольнити повністю."
    rows = [
        {"facts": f"{n} {ruling * (n == 0)}", "dispositive": ruling, "label": "granted"} for n in range(2)
    ]
    hub.publish(BENCHMARK.source, {"cop_ua/test.jsonl": jsonl(rows)})
    assert [document.text for document in load("mlb_cop_ua").task.documents] == ["1"]


def test_from_a_failed_fetch_to_a_run(hub, tmp_path):
    rows = [row | {"country": "PL"} for row in TEST] + [row | {"country": "NL"} for row in OTHER]
    hub.publish(
        BENCHMARK.source, {"pl/jfc.jsonl": jsonl(TEST), "pl/ctc.jsonl": jsonl(rows), "all.csv": "a,b"}
    )
    failed = CliRunner().invoke(app, ["fetch", "mlb_pl"])
    found, _, template = failed.stdout.partition("\n\n")
    assert "mlb_jfc_pl: 8 documents ready" in found and "2 classes: " in found and "common 4" in found
    for words in ("2 of 3 tasks", "column country has NL, PL", "no data for mlb_ne_pl", "all.csv"):
        assert words in str(failed.exception)
    assert yaml.safe_load(template)["ne_pl"] == dict.fromkeys(("file", "text_column", "label_column"))
    (file := tmp_path / "source.yaml").write_text(template.replace("country:\n", "country: pl\n"))
    results = run("mlb_ctc_pl", Scripted("common"), settings={"source": str(file)})
    assert scores(results, "mlb_ctc_pl")["acc"] == 0.5 and not origin("mlb_ctc_pl", source=file).official
    with pytest.raises(
        LegalError, match=r"No row of pl/ctc\.jsonl has cz as its country\. That column has NL, PL"
    ):
        load("mlb_ctc_pl", source={"ctc_pl": {"where": {"country": "cz"}}})
