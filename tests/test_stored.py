"""What earlier releases wrote still opens. It is made of `legal_sample`'s data, less the machine's details."""

import json
import shutil
from contextlib import nullcontext

import pytest
from lm_eval import simple_evaluate
from lm_eval.tasks import TaskManager
from support import ROOT, Scripted, edit, run, save, scores, verb

from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.record import signature
from lm_eval_legal.reports.load import find_runs
from lm_eval_legal.reports.migration import parse_signature
from lm_eval_legal.tools.train.classifier import LegalClassifier

RELEASES = sorted((ROOT / "tests/stored").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_results_are_reported_exported_and_rescored(stored, tmp_path):
    def headline_scores():
        verb("report", stored / "results", "--json", tmp_path / "report.json")
        boards = json.loads((tmp_path / "report.json").read_text())["boards"]
        return {
            board["name"]: (board["standings"][0]["score"], "worst" in board["standings"][0])
            for board in boards
        }

    expected = {
        "legal_sample_ranking": (50, True),
        "legal_sample_classification": (50, True),
        "legal_sample_extraction": (100, True),
    }
    assert headline_scores() == expected
    verb("export", stored / "results", "--out", tmp_path / "out", "--allow-nonstandard")
    submission = json.loads((tmp_path / "out/submission.json").read_text())
    assert sorted(result["score"] for result in submission["results"]) == [50, 50, 100]
    verb("rescore", stored / "results")
    assert headline_scores() == expected


def test_a_built_cell_runs(stored):
    tasks = TaskManager(
        include_defaults=False, include_path=stored / "built", metadata={"legal_data_dir": stored / "built"}
    )
    results = simple_evaluate(Scripted("tax"), tasks=["mlb_topic_fr"], task_manager=tasks, num_fewshot=1)
    assert scores(results, "mlb_topic_fr")["acc"] == 2 / 5


def test_a_trained_model_gives_the_score_in_its_note(stored):
    model = LegalClassifier(stored / "tfidf")
    results = run("multieurlex_l1_en", model, ROOT / "lm_eval_legal/sample", {"split": "dev"})
    note = json.loads((stored / "tfidf/legal_training.json").read_text())
    assert scores(results, "multieurlex_l1_en")["mrp"] == pytest.approx(note["dev_mrp"])


def test_the_migration_renders_each_stored_signature_as_it_was(stored):
    (old,) = find_runs([stored / "results"])
    assert [result.signature for result in old.results] == [
        config["metadata"]["legal_signature"] for config in old.content["configs"].values()
    ]
    full = "data:v1>v2,rows=ab,n=3,rev=1234567,built|protocol:shots=0,prompt=chat,chars=9,fitted=2@500-700,hash=0123"
    assert signature(*parse_signature(full, "here")) == full


def test_todays_results_are_read_from_the_record_alone(data, tmp_path):
    path = save(run("mlb_ctc_pl", Scripted("supreme"), data, limit=3), tmp_path / "results", "m")
    expected = verb("report", path)
    edit(path, lambda content: content["configs"]["mlb_ctc_pl"]["metadata"].update(legal_signature="edited"))
    assert verb("report", path) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"later": [1]}, None),
        ({"format": 99}, "newer format 99. Upgrade"),
        ({"format": "1"}, "no format version"),
    ],
)
def test_a_format_is_checked_and_unknown_keys_are_passed_over(stored, change, message):
    def change_record(content):
        for config in content["configs"].values():
            config["metadata"]["legal_run"] |= change
            config["metadata"]["legal_run"]["spec"] |= change

    edit(next(stored.glob("results/results_*")), change_record)
    for file in ("built/mlb/topic_fr/manifest.json", "tfidf/legal_training.json"):
        edit(stored / file, lambda content: content.update(change))
    for use in (
        lambda: verb("report", stored / "results"),
        lambda: verb("fetch", stored / "built/mlb/topic_fr/task.yaml", "--data-dir", stored / "built"),
        lambda: LegalClassifier(stored / "tfidf").classifier.labels,
    ):
        with pytest.raises(LegalError, match=message) if message else nullcontext():
            assert use()
