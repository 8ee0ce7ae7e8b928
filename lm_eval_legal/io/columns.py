"""Finds a column in a row, however it is spelt or nested, and lists the columns that there are."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from lm_eval_legal.io.reading import Row
from lm_eval_legal.text import fold, printable, squeeze

ABSENT: Any = object()
_MOST_LISTED, _DEEPEST, _SAMPLE_CHARS = 80, 3, 50
_key = lru_cache(maxsize=4096)(fold)


@lru_cache(maxsize=256)
def alternatives(column: str) -> tuple[str, ...]:
    """Gives the names that a column may have: as written, each part of `a|b`, and those without an XML prefix."""
    parts = [part.strip() for part in re.split("[|,]", column)]
    return tuple(dict.fromkeys([column, *parts, *(re.sub(r"[\w-]+:", "", part) for part in parts)]))


def value_of(row: Row, column: str) -> Any:
    """Gives a column's value, or ABSENT. Case and spacing don't matter, and a dot leads into an object."""
    if column in row:
        return row[column]
    values = [value for name in alternatives(column) if (value := _nested(row, name)) is not ABSENT]
    return next((value for value in values if value not in (None, "", [])), values[0] if values else ABSENT)


def _nested(value: Any, path: str) -> Any:
    if isinstance(value, list):
        found = [inner for item in value if (inner := _nested(item, path)) is not ABSENT]
        flat = [item for inner in found for item in (inner if isinstance(inner, list) else [inner])]
        return flat if found or not value else ABSENT
    if not isinstance(value, dict):
        return ABSENT
    by_key = {_key(str(name)): item for name, item in value.items()}
    if _key(path) in by_key:
        return value.get(path, by_key[_key(path)])
    first, dot, rest = path.partition(".")
    return _nested(by_key.get(_key(first)), rest) if dot else ABSENT


def listing(rows: Iterable[Row]) -> str:
    """Writes a line for each column of these rows, with a sample of its value."""
    samples: dict[str, str] = {}
    for row in rows:
        for name, sample in _samples(row, "", _DEEPEST):
            samples[name] = samples.get(name) or sample
    names = sorted(samples, key=lambda name: name.count("."))
    lines = [f"\n  {squeeze(printable(name))}: {samples[name]}" for name in names[:_MOST_LISTED]]
    return "".join(lines) + (f"\n  and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else "")


def _samples(row: Row, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for name, value in row.items():
        text = "" if value in (None, "", []) else squeeze(printable(str(value)[: 9 * _SAMPLE_CHARS]))
        yield f"{prefix}{name}", text if len(text) <= _SAMPLE_CHARS else f"{text[:_SAMPLE_CHARS]}…"
        first = value[0] if isinstance(value, list) and value else value
        if isinstance(first, dict) and depth > 1:
            yield from _samples(first, f"{prefix}{name}.", depth - 1)
