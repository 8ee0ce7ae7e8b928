"""Time and peak memory of a piece of work, in a process of its own."""

import io
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout, suppress
from multiprocessing import get_context
from typing import Any

import psutil


def in_new_process(work: Callable[..., float], *arguments: Any) -> tuple[float, float]:
    """The seconds that `work` gives, and the most gigabytes that it and its children held at once."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_watched, work, *arguments).result()


def _watched(work: Callable[..., float], *arguments: Any) -> tuple[float, float]:
    process, sizes = psutil.Process(), [0]

    def watch() -> None:
        while True:
            with suppress(psutil.Error):
                sizes.append(
                    sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
                )
            time.sleep(0.2)

    threading.Thread(target=watch, daemon=True).start()
    return work(*arguments), max(sizes) / 1e9


def run_verb(*arguments: object) -> float:
    from lm_eval_legal.cli import app

    start = time.perf_counter()
    with redirect_stdout(io.StringIO()):
        app(list(map(str, arguments)), standalone_mode=False)
    return time.perf_counter() - start
