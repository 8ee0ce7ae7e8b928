"""How the pack speaks to its user: the log, errors, and progress bars that show once the work has taken a while."""

import io
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from tqdm import tqdm

# A child of the harness's logger, so that it shares its handler and level.
log = logging.getLogger("lm_eval.legal")
Item = TypeVar("Item")
_DELAY_SECONDS = 2


class LegalError(ValueError):
    """Bad input or set-up. The message names the cause and the way out."""


def progress(items: Iterable[Item], what: str, total: int | None = None) -> Iterable[Item]:
    return tqdm(items, what, total, delay=_DELAY_SECONDS, leave=False)


def progress_bar(what: str, **options: Any) -> Any:
    """Makes a bar for work that is not a loop of the caller's."""
    return tqdm(desc=what, delay=_DELAY_SECONDS, leave=False, **options)


class _CountedFile(io.FileIO):
    bar: Any

    def readinto(self, buffer: Any) -> int | None:
        size = super().readinto(buffer)
        self.bar.update(size)
        return size


@contextmanager
def reading_with_progress(path: Path, what: str) -> Iterator[IO[bytes]]:
    with (
        _CountedFile(path) as file,
        progress_bar(f"{what} {path.name}", total=path.stat().st_size, unit="B", unit_scale=True) as file.bar,
    ):
        yield io.BufferedReader(file, 2**20)
