import json
import shutil

import pytest
import yaml
from huggingface_hub import ModelCard, parse_eval_result_entries
from support import Scripted, decisions, read_jsonl, run, save, verb, write_cell, write_jsonl

from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.hub import REPOSITORY
from lm_eval_legal.scoring.classification import ClassificationScorer
from lm_eval_legal.tasks.classification import ClassificationTask

SECRETS = {
    "api_key": "SECRET",
    "header": {"Authorization": "SECRET"},
    "base_url": "https://me:SECRET@host/v1",
}
REPLIES = ["supreme", "1. trade\n2. law", "art. 5 k.c.", "<think>common", "Sąd powszechny"]


def varied():
    return Scripted(lambda request: REPLIES[request.doc_id % len(REPLIES)])


def newest(folder):
    return json.loads(max(folder.rglob("results_*.json"), key=lambda path: path.name).read_text())


@pytest.fixture
def logged(data, tmp_path):
    write_cell(data, "jfc_pl", ["SENTENCE", "supreme", "supreme"])
    write_cell(data, "ne_pl", [["art. 5 k.c."], ["art. 5 k.c.", "art. 6 k.c."]] * 2)
    results = run("mlb_pl,multieurlex_l1", varied(), data, bootstrap_iters=10)
    path = save(results, tmp_path / "results", "m", model_args=SECRETS)
    shutil.rmtree(data)
    shutil.rmtree(tmp_path / "cache")
    return path


def test_rescoring_needs_no_data_and_changes_nothing(logged):
    before = {path: path.read_bytes() for path in logged.parent.iterdir()}
    verb("rescore", logged.parents[1])
    old, new = json.loads(before[logged]), newest(logged.parent)
    assert new["rescored_from"] == [logged.name] and new["groups"] == old["groups"]
    for task in old["configs"]:
        assert new["results"][task] == pytest.approx(old["results"][task], abs=1e-12)
    written = set(logged.parent.iterdir()) - set(before)
    assert len(written) == len(before) and all(
        path.read_bytes() == content for path, content in before.items()
    )
    assert not any(b"SECRET" in path.read_bytes() for path in written)


def test_a_new_parser_moves_tasks_groups_and_the_signature(logged, monkeypatch):
    monkeypatch.setattr(ClassificationScorer, "read", lambda *_: "supreme")
    monkeypatch.setattr(ClassificationTask, "version", 4)
    verb("rescore", logged)
    new = newest(logged.parent)
    assert [
        new["results"][name]["acc,none"] for name in ("mlb_ctc_pl", "mlb_jfc_pl", "mlb_pl")
    ] == pytest.approx([1 / 3, 2 / 3, 0.5])
    assert new["configs"]["mlb_ctc_pl"]["metadata"]["legal_signature"].startswith("data:v3>v4,")
    assert (
        "Data: v3,rows"
        not in verb("report", logged.parent).partition("mlb_ne_pl (")[0].partition("mlb_pl (")[2]
    )


def test_a_failed_rescore_writes_nothing(logged):
    samples = next(logged.parent.glob("samples_multieurlex_l1_fr_*"))
    samples.write_bytes(b"\n".join(samples.read_bytes().splitlines()[1:]))
    before = set(logged.parent.iterdir())
    with pytest.raises(LegalError, match="has 5 samples"):
        verb("rescore", logged)
    assert set(logged.parent.iterdir()) == before


def test_a_run_that_only_predicted_gets_its_scores(data, tmp_path):
    path = save(run("mlb_ctc_pl", Scripted("supreme"), data, predict_only=True), tmp_path / "results", "m")
    with pytest.raises(LegalError, match="rescore"):
        verb("report", path)
    assert "mlb_ctc_pl: acc 33.3%" in verb("rescore", path)


def test_answers_made_elsewhere_share_a_ranking_with_a_run(data, tmp_path):
    save(run("mlb_ctc_pl", Scripted("supreme"), data), tmp_path / "results", "m")
    answers = [{"id": row["id"], "reply": row["label"]} for row in read_jsonl(data / "mlb/ctc_pl/test.jsonl")]
    for name, rows in (("all", answers), ("some", answers[:2])):
        path = write_jsonl(tmp_path / f"results/{name}.jsonl", rows)
        assert "acc 100.0%" in verb("rescore", path, "--task", "mlb_ctc_pl", "--data-dir", data)
    verb("report", tmp_path / "results", "--json", tmp_path / "r.json")
    boards = json.loads((tmp_path / "r.json").read_text())["boards"]
    assert sorted([one["model"] for one in board["standings"]] for board in boards) == [
        ["all", "m"],
        ["some"],
    ]
    for rows, message in (
        (answers * 2, "occurs twice"),
        ([*answers, {"id": 7, "reply": ""}], "no document with the id '7'"),
        ([{"id": 1}], "needs an `id` and"),
    ):
        with pytest.raises(LegalError, match=message):
            verb("rescore", write_jsonl(path, rows), "--task", "mlb_ctc_pl", "--data-dir", data)


@pytest.fixture
def official(hub, tmp_path):
    lines = "".join(json.dumps(row) + "\n" for row in decisions(["common", "supreme", "supreme"] * 5))
    hub.publish(REPOSITORY, dict.fromkeys(["cz/jfc.jsonl", "fr/cop.jsonl", "ua/cop.jsonl"], lines))

    def official(model="org/m", with_samples=True, **options):
        results = run("mlb_cop,mlb_jfc_cz", varied(), **options)
        return save(results, tmp_path / "results", model, with_samples, model_args=SECRETS)

    return official


def exported(folder):
    return {path.name: path.read_text() for path in folder.rglob("*.*") if path.is_file()}


def test_a_standard_run_is_exported_in_three_formats(official, tmp_path):
    official(limit=2)
    official()
    verb("export", tmp_path / "results", "--out", tmp_path / "out")
    verb("report", tmp_path / "results", "--json", tmp_path / "r.json")
    files = exported(tmp_path / "out")
    submission = json.loads(files["submission.json"])
    reported = {
        board["name"]: board["standings"][0]
        for board in json.loads((tmp_path / "r.json").read_text())["boards"]
        if "subset" not in board["title"] and board["name"] != "mlb"
    }
    assert submission["standard"] and [result["task"] for result in submission["results"]] == list(reported)
    for result in submission["results"]:
        assert [result[key] for key in ("score", "interval", "signatures")] == [
            reported[result["task"]][key] for key in ("score", "interval", "signatures")
        ]
    card = ModelCard(f"---\n{files['model-index.yaml']}---\n").data
    entries = parse_eval_result_entries(yaml.safe_load(files["lm_eval_legal.yaml"]))
    scores = [round(result["score"], 2) for result in submission["results"]]
    assert [one.metric_value for one in card.eval_results] == [one.value for one in entries] == scores
    assert card.model_name == "org/m" and entries[0].dataset_id == REPOSITORY
    assert "SECRET" not in "".join(files.values()) + (tmp_path / "r.json").read_text()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"limit": 2}, "incomplete: 2/10 documents"),
        ({"settings": {"max_chars": 50}}, "chars budget is 50, not 8000"),
        ({"settings": {"mask": "labels"}}, "legal_mask is labels"),
        ({"num_fewshot": 1}, "it has 1 examples"),
        ({"gen_kwargs": "max_gen_toks=5"}, "generation arguments"),
        ({"system_instruction": "x"}, "system instruction"),
        ({"with_samples": False}, "no sample file"),
    ],
)
def test_a_nonstandard_run_is_refused_or_labelled(official, tmp_path, options, reason):
    path = official(**options)
    with pytest.raises(LegalError, match=reason):
        verb("export", path, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    verb("export", path, "--out", tmp_path / "out", "--allow-nonstandard")
    assert [reason in " ".join(text.split()) for text in exported(tmp_path / "out").values()] == [True] * 3


def test_edited_scores_and_edited_gold_are_found(official, tmp_path):
    path = official()
    content = json.loads(path.read_text())
    content["results"]["mlb_cop_fr"]["acc,none"] = 0.99
    path.write_text(json.dumps(content))
    samples = next(path.parent.glob("samples_mlb_cop_ua*"))
    samples.write_text(samples.read_text().replace('"gold": ["common"]', '"gold": ["supreme"]'))
    with pytest.raises(
        LegalError, match=r"(?s)(?=.*mlb_cop_fr: its acc is 0\.99)(?=.*mlb_cop_ua: the documents and gold)"
    ):
        verb("export", path, "--out", tmp_path / "out")


def test_own_data_never_goes_under_the_benchmarks_name(logged, tmp_path):
    with pytest.raises(LegalError, match="not the official download"):
        verb("export", logged, "--out", tmp_path / "out")
    verb("export", logged, "--out", tmp_path / "out", "--allow-nonstandard")
    assert not any(
        name in text
        for text in exported(tmp_path / "out").values()
        for name in (REPOSITORY, "coastalcph", "SECRET")
    )


def test_several_models_need_a_choice(official, tmp_path):
    official("a")
    official("b")
    with pytest.raises(LegalError, match=r"--model with one of: a \(base_url=https://host/v1\); b "):
        verb("export", tmp_path / "results", "--out", tmp_path / "out")
    assert "submission.json" in verb(
        "export", tmp_path / "results", "--out", tmp_path / "out", "--model", "b"
    )
