"""A progress bar that shows only once the work has taken a while."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], what: str, total: int | None = None) -> Iterable[Item]:
    return tqdm(items, what, total, delay=2, leave=False)
