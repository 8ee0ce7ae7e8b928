"""What earlier releases wrote still opens. It is made of `legal_sample`'s data, less the machine's details."""

import json
import shutil

import pytest
from lm_eval import simple_evaluate
from lm_eval.tasks import TaskManager
from support import ROOT, Scripted, run, scores, verb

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
