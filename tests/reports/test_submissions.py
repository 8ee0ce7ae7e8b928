import json

import pytest
import yaml
from huggingface_hub import ModelCard, parse_eval_result_entries
from support import SECRETS, decisions, run, save, varied, verb

from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.source import BENCHMARK


@pytest.fixture
def official(hub, tmp_path):
    lines = "".join(json.dumps(row) + "\n" for row in decisions(["common", "supreme", "supreme"] * 5))
    hub.publish(BENCHMARK.source, dict.fromkeys(["cz/jfc.jsonl", "fr/cop.jsonl", "ua/cop.jsonl"], lines))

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
    assert card.model_name == "org/m" and entries[0].dataset_id == BENCHMARK.source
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
        ({"settings": {"example_seed": 1}, "num_fewshot": 3}, "another draw of examples"),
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
        for name in (BENCHMARK.source, "coastalcph", "SECRET")
    )


def test_several_models_need_a_choice(official, tmp_path):
    official("a")
    official("b")
    with pytest.raises(LegalError, match=r"--model with one of: a \(base_url=https://host/v1\); b "):
        verb("export", tmp_path / "results", "--out", tmp_path / "out")
    assert "submission.json" in verb(
        "export", tmp_path / "results", "--out", tmp_path / "out", "--model", "b"
    )
