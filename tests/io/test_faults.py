"""Processes that share a cache, kills, and a machine that misbehaves."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from faults import killed, on_a_full_disk
from loopback import publish_archive
from support import (
    Scripted,
    command,
    decisions,
    law,
    load,
    read_jsonl,
    run,
    save,
    verb,
    write_cell,
    write_jsonl,
    write_labels,
    write_laws,
)

from lm_eval_legal.catalog import load_task
from lm_eval_legal.io import memory
from lm_eval_legal.messages import LegalError
from lm_eval_legal.multieurlex import source
from lm_eval_legal.multieurlex.corpus import prepared_file


def fetching(hub, tmp_path, count=1):
    """Processes that fetch a task from the loopback server, under the checksums of its files."""
    names = ("LABELS_URL", "ARCHIVE_SHA256", "CONCEPTS", "TOP_LEVEL_NAMES")
    script = f"""
from lm_eval_legal.multieurlex import source
from lm_eval_legal.multieurlex import corpus
from lm_eval_legal.multieurlex.source import LabelFile
from lm_eval_legal.cli import main
vars(source).update({ {name: getattr(source, name) for name in names}!r})
source.constants.DOWNLOAD_CHUNK_SIZE = 2**14
split = corpus.split_archive
corpus.split_archive = lambda *arguments: print("preparing") or split(*arguments)
main()
"""
    environment = os.environ | {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hf")}
    arguments = [sys.executable, "-c", script, "fetch", "multieurlex_el"]
    return [
        subprocess.Popen(arguments, env=environment, stdout=subprocess.PIPE, text=True) for _ in range(count)
    ]


def test_eight_processes_download_prepare_and_mend_once(served, tmp_path):
    for _ in ("empty", "damaged"):
        printed = "".join(process.communicate()[0] for process in fetching(served, tmp_path, 8))
        assert (printed.count("6 documents ready"), printed.count("preparing")) == (8, 1)
        assert len(served.downloads) == len(set(served.downloads)) == 3
        next((tmp_path / "cache").rglob("test/el.parquet")).write_bytes(b"")


def test_a_kill_during_preparation(data, tmp_path):
    killed("lm_eval_legal.multieurlex.corpus._fields", 4, "fetch", "multieurlex_en", "--data-dir", data)
    assert len(load("multieurlex_en", data).eval_docs) == 6
    assert not list((tmp_path / "cache").rglob("*.partial"))


def test_a_kill_during_a_download(served, data, tmp_path, monkeypatch):
    (data / "multieurlex/padding.jsonl").write_bytes(random.Random(0).randbytes(400_000))
    publish_archive(served, monkeypatch, data)
    served.stalls = source.ARCHIVE_FILE
    (process,) = fetching(served, tmp_path)
    while sum(path.stat().st_size for path in (tmp_path / "cache").glob("*.partial")) < 150_000:
        assert process.poll() is None
        time.sleep(0.05)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    served.stalls = None
    served.released.set()
    assert list(load("multieurlex_en").eval_docs) == list(load("multieurlex_en", data).eval_docs)
    assert served.resumed_at[0] >= 150_000 and len(served.downloads) == 4


@pytest.mark.parametrize(
    ("target", "call"), [("lm_eval_legal.tools.build.decisions.clean_text", 15), ("pathlib.Path.rename", 2)]
)
def test_a_kill_during_build_leaves_the_old_cell_or_none(target, call, tmp_path):
    export = write_jsonl(tmp_path / "export.jsonl", decisions(["a", "b"] * 6, chars=2500))
    arguments = ["build", export, "--task", "ctc", "--country", "pl", "--out", tmp_path]
    verb(*arguments)
    expected = read_jsonl(tmp_path / "mlb/ctc_pl/test.jsonl")
    killed(target, call, *arguments, "--overwrite", "--size", 2)
    with pytest.raises(LegalError, match="exists already"):
        verb(*arguments)
    assert read_jsonl(tmp_path / "mlb/ctc_pl/test.jsonl") == expected
    verb(*arguments, "--overwrite", "--size", 2)
    assert [path.name for path in (tmp_path / "mlb").iterdir() if path.is_dir()] == ["ctc_pl"]


def test_a_kill_during_training(tmp_path, monkeypatch):
    from lm_eval_legal.tools.train import linear

    laws = [law(str(n), [str(n % 40)], f"word{n % 40} text") for n in range(80)]
    write_jsonl(write_laws(tmp_path, laws) / "multieurlex/train.jsonl", laws)
    write_jsonl(tmp_path / "multieurlex/dev.jsonl", laws[:5])
    write_labels(tmp_path, {str(n): f"label {n}" for n in range(40)})
    arguments = ["train", "--method", "tfidf", "--data-dir", tmp_path, "--out"]
    verb(*arguments, tmp_path / "whole")
    killed("lm_eval_legal.tools.train.linear._fit", 3, *arguments, tmp_path / "out")
    fits, fit = [], linear._fit
    monkeypatch.setattr(linear, "_fit", lambda *given: fits.append(1) or fit(*given))
    verb(*arguments, tmp_path / "out")
    assert len(fits) == 1
    assert len({(tmp_path / name / "linear.safetensors").read_bytes() for name in ("whole", "out")}) == 1


def test_a_kill_during_generation(tiny_llama, tmp_path, monkeypatch):
    from lm_eval_legal.models.hf import LegalHFLM

    write_cell(tmp_path, "ctc_pl", ["common", "supreme"] * 10, chars=50)
    cache = str(tmp_path / "replies")
    arguments = [
        "--model",
        "legal-hf",
        "--model_args",
        f"pretrained={tiny_llama}",
        "--device",
        "cpu",
        "--max_batch_size",
        1,
    ]
    arguments += ["--tasks", "mlb_ctc_pl", "--metadata", f"legal_data_dir={tmp_path}", "--use_cache", cache]
    arguments += ["--gen_kwargs", "max_gen_toks=20"]
    killed(
        "lm_eval_legal.models.hf:LegalHFLM._reply", 16, *arguments, program="lm_eval.__main__:cli_evaluate"
    )
    expected = run("mlb_ctc_pl", LegalHFLM(tiny_llama, device="cpu"), tmp_path, gen_kwargs="max_gen_toks=20")
    redone, reply = [], LegalHFLM._reply
    monkeypatch.setattr(LegalHFLM, "_reply", lambda lm, row: redone.append(1) or reply(lm, row))
    resumed = run(
        "mlb_ctc_pl",
        LegalHFLM(tiny_llama, device="cpu"),
        tmp_path,
        use_cache=cache,
        gen_kwargs="max_gen_toks=20",
    )
    assert resumed["samples"] == expected["samples"] and 5 <= len(redone) <= 7


def test_a_full_disk_during_preparation(data):
    line = on_a_full_disk("fetch", "multieurlex_en", "--data-dir", data, room=500)
    assert "Cannot write to the cache" in line and "LM_EVAL_LEGAL_CACHE" in line
    assert len(load("multieurlex_en", data).eval_docs) == 6


def test_a_full_disk_leaves_cells_and_results_as_they_were(data, tmp_path):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    export = write_jsonl(tmp_path / "export.jsonl", decisions(["a", "b"] * 6, chars=2500))
    results = save(run("mlb_ctc_pl", Scripted("supreme"), data), tmp_path / "results", "model")
    steps = [
        ("build", export, "--task", "jfc", "--country", "pl", "--out", data, "--overwrite"),
        ("report", results, "--html", tmp_path / "page.html"),
        ("export", results, "--out", tmp_path / "submission", "--allow-nonstandard"),
    ]
    for step in steps:
        verb(*step)
    before = files()
    for step in (*steps, ("rescore", results)):
        assert "Free some space" in on_a_full_disk(*step, room=200)
    assert files() == before


def test_a_read_only_cache_serves_what_it_has(data, monkeypatch):
    load("multieurlex_en", data)

    def refuse(*_, **__):
        raise OSError(30, "Read-only file system")

    # Permissions don't bind root, who runs many containers.
    monkeypatch.setattr(Path, "mkdir", refuse)
    assert len(load("multieurlex_fr", data).eval_docs) == 6
    with pytest.raises(LegalError, match=r"Read-only file system.*LM_EVAL_LEGAL_CACHE"):
        load("multieurlex_fr", data, split="dev")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_another_user_runs_from_a_cache_that_they_cannot_write(served, data, monkeypatch):
    with tempfile.TemporaryDirectory() as shared:
        Path(shared).chmod(0o755)
        monkeypatch.setenv("LM_EVAL_LEGAL_CACHE", shared)
        expected = list(load("multieurlex_en").eval_docs)
        config = {"task": "laws", "legal_level": "level_3", "legal_language": "en"}
        os.seteuid(65534)
        try:
            assert len(load_task(config).documents) == len(expected)
            with pytest.raises(LegalError, match=r"Cannot write to the cache.*Permission denied"):
                prepared_file("train", "en", None)
        finally:
            os.seteuid(0)


def test_a_c_locale_with_greek_and_ukrainian(data, tmp_path):
    environment = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    export = write_jsonl(tmp_path / "export.jsonl", decisions(["ухвала", "вирок"] * 4, chars=2500))
    tasks, results = "mlb_jfc_ua,multieurlex_el", tmp_path / "results"
    steps = [
        ("build", export, "--task", "jfc", "--country", "ua", "--out", data),
        ("inspect", tasks, "--data-dir", data),
        (
            "--model",
            "dummy",
            "--tasks",
            tasks,
            "--metadata",
            f"legal_data_dir={data}",
            "--log_samples",
            "--output_path",
            results,
        ),
        ("rescore", results),
        ("report", results, "--details", "--html", tmp_path / "page.html"),
        ("export", results, "--out", tmp_path / "out", "--allow-nonstandard"),
    ]
    for step in steps:
        # The harness's own table has arrows.
        is_harness = step[0] == "--model"
        extra = {"PYTHONIOENCODING": "utf-8"} if is_harness else {}
        result = command(*step, program="lm_eval" if is_harness else "lm-eval-legal", env=environment | extra)
        assert result.returncode == 0, result.stderr
    assert all(word in (tmp_path / "page.html").read_text(encoding="utf-8") for word in ("ухвала", "εμποριο"))


def test_a_huge_law_is_ordinary_and_past_the_limits_the_refusal_is_clear(tmp_path, monkeypatch):
    write_laws(tmp_path, [law("1", ["7"], "α" * 1_500_000, ["el"])])
    assert len(load("multieurlex_el", tmp_path).eval_docs[0]["text"]) == 4000
    write_jsonl(tmp_path / "mlb/ctc_pl/test.jsonl", [{"id": 1, "text": "x" * 20_000_001, "label": "a"}])
    with pytest.raises(
        LegalError, match="line 1: the text has 20,000,001 characters; the limit is 20,000,000"
    ):
        load("mlb_ctc_pl", tmp_path)
    monkeypatch.setattr("lm_eval_legal.io.reading.MAX_LINE_BYTES", 2**20)
    with pytest.raises(LegalError, match="line 1 is over the limit of 1 MB"):
        load("mlb_ctc_pl", tmp_path)
    (tmp_path / "export.csv").write_text("text,label\n" + "x," * 2**20)
    with pytest.raises(LegalError, match="line 2 is over the limit of 1 MB"):
        verb("build", tmp_path / "export.csv", "--task", "jfc", "--country", "pl", "--out", tmp_path)
    with pytest.raises(LegalError, match="1,001 different labels; the limit is 1,000"):
        load("mlb_ctc_pl", write_cell(tmp_path, "ctc_pl", [f"class {n}" for n in range(1001)], chars=5))


@pytest.mark.parametrize(
    ("membership", "file"),
    [
        ("0::/slurm/job_7/step_0", "slurm/job_7/memory.max"),
        ("4:memory:/a/b", "memory/a/memory.limit_in_bytes"),
    ],
)
def test_the_memory_limit_of_a_schedulers_job_counts(membership, file, tmp_path, monkeypatch):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"{psutil.Process().memory_info().rss + 10**8}\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "membership").write_text(f"3:cpuset:/\n{membership}\n")
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.available_memory() == pytest.approx(10**8, abs=10**7)
