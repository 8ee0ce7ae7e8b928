"""Files and folders that appear whole or not at all, whenever the process dies, and have one writer at a time."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from lm_eval_legal.messages import LegalError, log

_SILENT_WAIT_SECONDS = 2


@contextmanager
def locked(lock_file: Path, refusal: str | None = None) -> Iterator[None]:
    """Lets one process in at a time. Another waits or, if there is a `refusal`, raises it."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file)
    try:
        held = lock.acquire(_SILENT_WAIT_SECONDS)
    except Timeout:
        if refusal:
            raise LegalError(refusal) from None
        log.warning(f"Waiting for another process, which is writing to {lock_file.parent}.")
        held = lock.acquire()
    with held:
        try:
            yield
        finally:
            # filelock notices that the file it waited for is gone, and locks a new one.
            with suppress(OSError):
                lock_file.unlink()


def beside(path: Path, role: str) -> Path:
    """Names a hidden helper file. It stands beside the real file, where `path` is a link."""
    real = path.resolve()
    return real.with_name(f".{real.name}.{role}")


@contextmanager
def replacing(path: Path) -> Iterator[IO[str]]:
    """Opens a text file that appears under its name only once it is whole. A pipe or a device is written to."""
    is_stream = path.exists() and not path.is_file()
    try:
        with (
            nullcontext(path) if is_stream else _draft(path) as place,
            place.open("w", encoding="utf-8", errors="backslashreplace", newline="") as output,
        ):
            yield output
    except OSError as error:
        raise LegalError(
            f"Cannot write {path}: {error.strerror}. Free some space or choose another place."
        ) from None


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    draft = beside(path, "partial")
    with locked(beside(path, "lock")):
        draft.unlink(missing_ok=True)  # A killed process may have left it.
        try:
            yield draft
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Makes a scratch folder that replaces `target` only if the block ends well. Hold a lock around it."""
    target, scratch, replaced = target.resolve(), beside(target, "partial"), beside(target, "replaced")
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


def follow_umask(files: Iterable[Path], like: Path) -> None:
    """Gives files the mode of one that was made as usual. Some libraries write files that only the owner may read."""
    for file in files:
        if file.is_file():
            shutil.copymode(like, file)
