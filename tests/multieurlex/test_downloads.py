"""The MultiEURLEX download path, against a loopback server."""

import errno
import os

import pytest
from huggingface_hub import constants
from loopback import archive_of, publish_archive, publish_label_file, splits_of
from support import NAMES, REAL_DATA, Scripted, load, needs_real_data, run, signature
from typer.testing import CliRunner

from lm_eval_legal.cli import app
from lm_eval_legal.messages import LegalError
from lm_eval_legal.multieurlex import source
from lm_eval_legal.multieurlex.corpus import Corpus, prepared_file


@needs_real_data
def test_real_records_and_the_pinned_label_files(hub, monkeypatch):
    publish_archive(hub, monkeypatch, REAL_DATA)
    publish_label_file(hub, source.CONCEPTS, (REAL_DATA / "eurovoc/eurovoc_concepts.json").read_bytes())
    names = (REAL_DATA / "eurovoc/eurovoc_descriptors.5f86657.json").read_bytes()
    publish_label_file(hub, source.TOP_LEVEL_NAMES, names)
    downloaded, local = (
        run("multieurlex_el", Scripted(), folder, num_fewshot=1) for folder in (None, REAL_DATA)
    )
    assert signature(downloaded, "multieurlex_el") == signature(local, "multieurlex_el")
    assert downloaded["n-samples"]["multieurlex_el"]["effective"] == 10


def test_fetch_downloads_once_and_the_tasks_then_run_offline(served, monkeypatch):
    result = CliRunner().invoke(app, ["fetch", "multieurlex_l1,multieurlex_all_fr"])
    assert result.stdout.count("6 documents ready") == 24
    assert served.downloads.count(source.ARCHIVE_FILE) == 1
    served.fault = "error"
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    results = run("multieurlex_l1_mt,multieurlex_all_fr", Scripted(), num_fewshot=3)
    assert results["configs"]["multieurlex_l1_mt"]["metadata"]["legal_run"]["origin"]["official"]


def test_offline_without_fetch(served, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(LegalError, match=r"HF_HUB_OFFLINE.*lm-eval-legal fetch"):
        load("multieurlex_en")
    assert not served.downloads


def test_a_wrong_archive_is_refused_and_not_kept(served):
    files = served.revisions[source.BENCHMARK.source, source.BENCHMARK.revision][1]
    good, files[source.ARCHIVE_FILE] = files[source.ARCHIVE_FILE], b"something else"
    with pytest.raises(LegalError, match="wrong checksum"):
        load("multieurlex_en")
    files[source.ARCHIVE_FILE] = good
    assert len(load("multieurlex_en").eval_docs) == 6


def test_a_wrong_label_file_is_refused(served):
    publish_label_file(served, source.CONCEPTS, b"{}")
    with pytest.raises(LegalError, match=r"eurovoc_concepts\.json has the wrong checksum"):
        load("multieurlex_en")


@pytest.mark.parametrize("fault", ["error", "cut"])
def test_a_failed_download_is_named_and_the_rerun_completes(served, fault):
    served.fault = fault
    with pytest.raises(LegalError, match="Cannot download"):
        load("multieurlex_en")
    served.fault = None
    assert len(load("multieurlex_en").eval_docs) == 6


def test_a_damaged_cache_is_made_again(served, tmp_path):
    expected = list(load("multieurlex_en").eval_docs)
    for path in [*(tmp_path / "cache").rglob("test/en.parquet"), *(tmp_path / "cache").rglob("*.json")]:
        content = path.read_bytes()
        path.write_bytes(content[:100] + b"\0\1\2\3" + content[104:])
    assert list(load("multieurlex_en").eval_docs) == expected


def test_damage_anywhere_in_a_prepared_file_is_noticed(data):
    corpus = Corpus("en", "level_1", NAMES, data)
    expected, file = corpus.documents("test", 4000), prepared_file("test", "en", data)
    content = file.read_bytes()
    # Near its end is the footer, where a changed bit can drop rows and still parse.
    for place in range(len(content) - 900, len(content), 15):
        file.write_bytes(content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :])
        assert corpus.documents("test", 4000) == expected and file.read_bytes() == content


def test_a_damaged_archive_is_downloaded_again(served, tmp_path):
    expected = list(load("multieurlex_en").eval_docs)
    for pattern in ("*.tar.gz", "test/en.parquet"):
        next((tmp_path / "cache").rglob(pattern)).write_bytes(b"damaged")
    assert list(load("multieurlex_en").eval_docs) == expected


def test_damage_that_cannot_be_mended_offline_spares_the_other_languages(served, tmp_path, monkeypatch):
    load("multieurlex_en")
    next((tmp_path / "cache").glob("*.tar.gz")).unlink()
    next((tmp_path / "cache").rglob("test/en.parquet")).write_bytes(b"damaged")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(LegalError, match="HF_HUB_OFFLINE is set"):
        load("multieurlex_en")
    assert len(load("multieurlex_fr").eval_docs) == 6


def test_other_users_may_read_all_that_was_fetched(served, tmp_path):
    usual = os.umask(0o022)
    try:
        load("multieurlex_en")
    finally:
        os.umask(usual)
    modes = {path.name: path.stat().st_mode & 0o044 for path in (tmp_path / "cache").rglob("*")}
    assert {"en.parquet", "en.sha256"} <= modes.keys()
    assert [name for name, mode in modes.items() if mode != 0o044] == []


def test_a_full_disk_is_not_blamed_on_the_network(served, monkeypatch):
    def no_room(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(source, "http_get", no_room)
    with pytest.raises(LegalError, match=r"Cannot write to the cache.*No space left.*Free some space"):
        load("multieurlex_en")


def replace_by_archive(data, archive):
    for path in (data / "multieurlex").iterdir():
        path.unlink()
    (data / "multieurlex/multi_eurlex.tar.gz").write_bytes(archive)


def test_an_archive_in_the_data_folder_writes_nothing_outside_the_cache(data, tmp_path):
    expected = list(load("multieurlex_en", data).eval_docs)
    members = splits_of(data, "../../../../") | {str(tmp_path / "escaped"): b"x", "._test.jsonl": b"\0"}
    replace_by_archive(data, archive_of(members))
    assert list(load("multieurlex_en", data).eval_docs) == expected
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", "data"]


def test_a_truncated_archive_leaves_no_split(data):
    replace_by_archive(data, archive_of(splits_of(data))[:-20])
    for _ in range(2):
        with pytest.raises(LegalError, match=r"not a whole \.tar\.gz"):
            load("multieurlex_en", data)


def test_an_archive_without_the_split(data):
    replace_by_archive(data, archive_of({"train.jsonl": b""}))
    with pytest.raises(LegalError, match=r"no member test\.jsonl"):
        load("multieurlex_en", data)
