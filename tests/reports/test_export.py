import json

import pytest
import yaml
from huggingface_hub import ModelCard, parse_eval_result_entries
from support import Scripted, edit, verb

from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.source import BENCHMARK


def never_done(request):
    return "<think>" + "hm " * request.args[1]["max_gen_toks"]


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
        ({"tasks": [{"task": "mlb_cop_fr", "legal_keep": 5}]}, "legal_keep is 5"),
        ({"tasks": [{"task": "mlb_cop_fr", "legal_instruction": "Guess."}]}, "legal_instruction is"),
        ({"tasks": [{"task": "mlb_cop_fr", "legal_cell": "cop_ua"}]}, "legal_cell is"),
        ({"tasks": [{"task": "mlb_cop_fr", "legal_examples_from": "cop_ua"}]}, "legal_examples_from is"),
        (
            {"lm": Scripted(never_done)},
            "most of its replies were truncated",
        ),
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


@pytest.mark.parametrize("file", ["fr/cop/train.jsonl", "fr/cop/validation.jsonl"])
def test_a_hub_file_of_another_split_is_not_standard(official, publish, tmp_path, file):
    publish(file)
    path = official(tasks="mlb_cop_fr")
    origin = json.loads(path.read_text())["configs"]["mlb_cop_fr"]["metadata"]["legal_run"]["origin"]
    assert (origin["file"], origin["official"]) == (file, False)
    with pytest.raises(LegalError, match=r"it ran on the (train|dev) split"):
        verb("export", path, "--out", tmp_path / "out")


@pytest.mark.parametrize("also_the_counts", [False, True])
def test_a_subset_stays_one_whatever_is_edited(official, tmp_path, also_the_counts):
    def hide_the_limit(content):
        metadata = content["configs"]["mlb_cop_fr"]["metadata"]
        metadata["legal_signature"] = metadata["legal_signature"].replace("n=2/10", "n=2")
        metadata["legal_run"]["data"]["total"] = 2
        if also_the_counts:
            content["n-samples"]["mlb_cop_fr"]["original"], content["config"]["limit"] = 2, None

    edit(path := official(tasks="mlb_cop_fr", limit=2), hide_the_limit)
    with pytest.raises(LegalError, match="incomplete: 2/10"):
        verb("export", path, "--out", tmp_path / "out")


def test_a_prompt_that_the_record_does_not_own_up_to_is_found(official, tmp_path):
    def hide(content):
        protocol = content["configs"]["mlb_cop_fr"]["metadata"]["legal_run"]["protocol"]
        del protocol["wording"], protocol["example_seed"], protocol["gen"]

    (file := tmp_path / "prompt.yaml").write_text("cue: Well?")
    settings = {"prompt": file, "example_seed": 1}
    path = official(tasks="mlb_cop_fr", settings=settings, num_fewshot=3, gen_kwargs="max_gen_toks=99")
    edit(path, hide)
    with pytest.raises(
        LegalError, match=r"(?s)a cue of its own.*room for 99 tokens.*examples are not the standard"
    ):
        verb("export", path, "--out", tmp_path / "out")
