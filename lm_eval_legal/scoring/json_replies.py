"""Reads an answer that a model has given as JSON."""

import re
from typing import Any

import jiter

_JSON_START = re.compile(r'(?:^|:)[ \t]*([\[{]\s*["\[{])', re.MULTILINE)
_FLAT_OBJECT = re.compile(r"\{[^{}]*\}")
_OBJECT_PER_LINE = re.compile(r"\{[^{}]*\}[,\s]*\{")
_COMMENT_KEY = re.compile(
    "reason|explan|justif|rational|comment|analys|thought|note|confid|exclu|reject", re.I
)
_ANSWER_KEY = re.compile("label|answer|name|class|descriptor", re.IGNORECASE)


def json_value(answer: str) -> Any:
    """The JSON in an answer, or None. Of JSON that was cut off, the whole items remain."""
    start = _JSON_START.search(answer)
    if not start:
        return None
    text = answer[start.start(1) :]
    value = None if _OBJECT_PER_LINE.match(text) else _decode(text)
    # What is not one valid value may still be a row of valid objects.
    return value or list(filter(None, map(_decode, _FLAT_OBJECT.findall(text)))) or None


def _decode(text: str) -> Any:
    try:
        return jiter.from_json(text.encode(errors="replace"), partial_mode=True)
    except ValueError:
        return None


def without_comments(value: Any) -> Any:
    """Decoded JSON, less the fields in which a model explains itself."""
    if isinstance(value, dict):
        return {key: without_comments(item) for key, item in value.items() if not _COMMENT_KEY.search(key)}
    return [without_comments(item) for item in value] if isinstance(value, list) else value


def json_names(value: Any, listed: bool = False) -> list[str]:
    """The names that decoded JSON gives as its answer, in order."""
    if isinstance(value, list):
        return [name for item in value for name in json_names(item, listed=True)]
    if not isinstance(value, dict):
        return [value] if isinstance(value, str) else []
    if len(value) > 1 and all(isinstance(score, int | float) for score in value.values()):
        return list(value)
    fields = {key: json_names(item) for key, item in without_comments(value).items()}
    answers = [names for key, names in fields.items() if names and _ANSWER_KEY.search(key)]
    answers = answers or [names for names in fields.values() if names]
    # An object inside a list is one item, however many fields it has.
    return [name for names in (answers[:1] if listed else answers) for name in names]
