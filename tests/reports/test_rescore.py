import json

import pytest
from support import Scripted, read_jsonl, run, save, verb, write_jsonl

from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.classification import ClassificationScorer, ClassificationTask


def newest(folder):
    return json.loads(max(folder.rglob("results_*.json"), key=lambda path: path.name).read_text())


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
        (answers * 2, "given twice"),
        ([*answers, {"id": 7, "reply": ""}], "the id '7' is unknown"),
        ([{"id": 1}], "needs an `id` and"),
    ):
        with pytest.raises(LegalError, match=message):
            verb("rescore", write_jsonl(path, rows), "--task", "mlb_ctc_pl", "--data-dir", data)
