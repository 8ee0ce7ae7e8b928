"""Outputs have one writer, follow the umask, and go through links and pipes."""

import os
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lm_eval_legal.io.writing import beside, locked, replacing, staged


def write(path, text):
    with replacing(path) as output:
        output.write(text)


def test_writers_take_turns(tmp_path):
    def count_up(_):
        with replacing(tmp_path / "count") as output:
            count = int((tmp_path / "count").read_text())
            time.sleep(0.001)
            output.write(str(count + 1))

    write(tmp_path / "count", "0")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(count_up, range(120)))
    assert (tmp_path / "count").read_text() == "120"
    assert [path.name for path in tmp_path.iterdir()] == ["count"]


def test_the_next_writer_clears_what_a_killed_one_left(tmp_path):
    for role in ("partial", "lock"):
        beside(tmp_path / "report.md", role).write_text("half")
    write(tmp_path / "report.md", "whole")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"report.md": "whole"}


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_written_through(exists, tmp_path):
    (tmp_path / "link").symlink_to("real")
    if exists:
        write(tmp_path / "real", "old")
    write(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "new"


def test_a_linked_folder_is_written_through(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    with locked(beside(tmp_path / "link", "lock")), staged(tmp_path / "link") as scratch:
        write(scratch / "rows", "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real/rows").read_text() == "new"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "real"]


def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        read = pool.submit(pipe.read_text)
        write(pipe, "text")
        assert read.result(10) == "text"
    assert stat.S_ISFIFO(pipe.stat().st_mode)
