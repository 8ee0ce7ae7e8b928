"""Finds the JSON in a reply, and the names that it gives."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import jiter

_JSON_START = re.compile(r'(?:^|:|(?<=\}),?)[ \t]*([\[{]\s*["\[{])', re.MULTILINE)
_FLAT_OBJECT = re.compile(r"\{[^{}]*\}")
_COMMENT_KEY = re.compile(
    "reason|explan|justif|rational|comment|analys|thought|note|confid|exclu|reject|irrelev|^not?_", re.I
)
_ANSWER_KEY = re.compile("label|answer|name|class|descriptor", re.IGNORECASE)
_MOST_VALUES = 500


class Json(NamedTuple):
    value: Any


def split_json(answer: str) -> Iterator[str | Json]:
    """Yields the answer in pieces: text, and each JSON value that begins a line or follows a colon."""
    done = position = 0
    for _ in range(_MOST_VALUES):
        if not (start := _JSON_START.search(answer, position)):
            break
        value, end = _decode(answer, start.start(1))
        if value:
            yield answer[done : start.start(1)]
            yield Json(without_comments(value))
            done = end
        position = max(end, start.end())
    yield answer[done:]


def _decode(text: str, start: int) -> tuple[Any, int]:
    """Gives the value that begins there, and where it ends. Of JSON that was cut off, the whole items remain."""
    try:
        return json.JSONDecoder().raw_decode(text, start)
    except (ValueError, RecursionError):
        pass
    try:
        begun = jiter.from_json(text[start:].encode(errors="replace"), partial_mode=True)
        return _without_stump(begun), len(text)
    except ValueError:
        # A broken array may still hold whole objects.
        first = _FLAT_OBJECT.match(text, start + 1) if text[start] == "[" else None
        return _decode(text[: first.end()], first.start()) if first else (None, start)


def _without_stump(value: Any) -> Any:
    """Drops the last object of a list that was cut off, if it has fewer fields than the one before it."""
    if isinstance(value, dict) and value:
        last = list(value)[-1]
        return value | {last: _without_stump(value[last])}
    if isinstance(value, list) and len(value) > 1 and all(isinstance(item, dict) for item in value[-2:]):
        return value[:-1] if len(value[-1]) < len(value[-2]) and not _names_one(value[-1]) else value
    return value


def _names_one(item: dict[str, Any]) -> bool:
    return any(key.lower() in ("label", "descriptor") for key in item)


def without_comments(value: Any, depth: int = 20) -> Any:
    """Removes from decoded JSON the fields in which a model explains itself."""
    if not depth:
        return None
    if isinstance(value, dict):
        return {
            key: without_comments(item, depth - 1)
            for key, item in value.items()
            if not _COMMENT_KEY.search(key)
        }
    return [without_comments(item, depth - 1) for item in value] if isinstance(value, list) else value


def json_names(value: Any, listed: bool = False) -> list[str]:
    """Gives the names that decoded JSON gives as its answer, in order."""
    if isinstance(value, list):
        return [name for item in value for name in json_names(item, listed=True)]
    if not isinstance(value, dict):
        return [value] if isinstance(value, str) else []
    if len(value) > 1 and all(isinstance(score, int | float) for score in value.values()):
        return list(value)
    fields = {key: json_names(item) for key, item in value.items()}
    answers = [names for key, names in fields.items() if names and _ANSWER_KEY.search(key)]
    answers = answers or [names for names in fields.values() if names]
    # An object inside a list is one item, however many fields it has.
    return [name for names in (answers[:1] if listed else answers) for name in names]
