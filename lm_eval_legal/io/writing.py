"""Files and folders that appear whole or not at all, whenever the process dies."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from uuid import uuid4

from filelock import FileLock, Timeout

from lm_eval_legal.messages import LegalError, log

_SILENT_WAIT_SECONDS = 2


@contextmanager
def locked(lock_file: Path) -> Iterator[None]:
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file)
    try:
        held = lock.acquire(_SILENT_WAIT_SECONDS)
    except Timeout:
        log.warning(f"Waiting for another process, which is writing to {lock_file.parent}.")
        held = lock.acquire()
    with held:
        yield


@contextmanager
def replacing(path: Path) -> Iterator[IO[str]]:
    """Opens a text file that appears under its name only once it is whole."""
    # Not named by the process id, which containers on a shared disk have in common.
    draft = path.with_name(f".{path.name}.{uuid4().hex[:8]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as output:
            yield output
        draft.replace(path)
    except OSError as error:
        raise LegalError(
            f"Cannot write {path}: {error.strerror}. Free some space or choose another place."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Makes a scratch folder that replaces `target` only if the block ends well. Hold a lock around it."""
    scratch, replaced = (target.with_name(f".{target.name}.{state}") for state in ("partial", "replaced"))
    if replaced.exists() and not target.exists():
        replaced.rename(target)  # An earlier process died between the two renames.
    for leftover in (scratch, replaced):
        shutil.rmtree(leftover, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        if target.exists():
            target.rename(replaced)
        scratch.rename(target)
        shutil.rmtree(replaced, ignore_errors=True)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
