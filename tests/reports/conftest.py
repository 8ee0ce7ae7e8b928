import json

import pytest
from support import SECRETS, decisions, run, save, varied, verb, write_cell, write_laws

from lm_eval_legal.mlb.source import BENCHMARK


@pytest.fixture
def forty(tmp_path):
    """A data folder with 40 laws and 40 Polish decisions."""
    folder = write_laws(tmp_path / "forty", count=40, chars=40)
    write_cell(folder, "ctc_ua", ["civil"] * 4, chars=40)
    return write_cell(folder, "ctc_pl", ["common"] * 30 + ["supreme"] * 10, chars=40)


@pytest.fixture
def evaluate(forty, tmp_path):
    def evaluate(name, model, tasks="mlb_ctc_pl", with_samples=True, config=None, **options):
        results = run(tasks, model, forty, bootstrap_iters=10, **options)
        return save(results, tmp_path / "results", name, with_samples, **(config or {}))

    return evaluate


@pytest.fixture
def report(tmp_path):
    def report(*options):
        printed = verb("report", tmp_path / "results", "--json", tmp_path / "report.json", *options)
        return json.loads((tmp_path / "report.json").read_text()) | {"printed": printed}

    return report


@pytest.fixture
def publish(hub, monkeypatch):
    """Puts cells on the Hub. Each has 15 decisions, of which the pack holds 5 out as examples."""
    monkeypatch.setattr("lm_eval_legal.mlb.source.LEAST_ROWS", 1)

    def publish(*files, labels=("common", "supreme", "supreme") * 5):
        lines = "".join(json.dumps(row) + "\n" for row in decisions(labels))
        hub.publish(BENCHMARK.source, dict.fromkeys(files, lines))

    return publish


@pytest.fixture
def official(publish, tmp_path):
    publish("cz/jfc.jsonl", "fr/cop.jsonl", "ua/cop.jsonl")

    def official(model="org/m", with_samples=True, tasks="mlb_cop,mlb_jfc_cz", lm=None, **options):
        tasks = tasks if isinstance(tasks, str) else [{"group": "suite", "task": tasks}]
        results = run(tasks, lm or varied(), **options)
        return save(results, tmp_path / "results", model, with_samples, model_args=SECRETS)

    return official
