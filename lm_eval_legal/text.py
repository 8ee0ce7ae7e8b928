"""Comparing, counting and hashing text."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable

_MARKS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]")
_WORD = re.compile(r"[^\W_ʼ]+")
# Letters whose stroke Unicode does not treat as an accent.
_STROKED = (("ł", "l"), ("đ", "d"), ("ħ", "h"), ("ø", "o"))


def fold(text: str) -> str:
    """Lower case, without accents, with single spaces in place of punctuation."""
    text = _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    for stroked, plain in _STROKED:
        text = text.replace(stroked, plain)
    return " ".join(_WORD.findall(text))


def fold_keeping_accents(text: str) -> str:
    """Like `fold`, but `marché` and `marche` stay apart."""
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def squeeze(text: str) -> str:
    return " ".join(text.split())


def per_word(tokens: int, texts: Iterable[str]) -> float:
    """Fertility, over whitespace-separated words."""
    return tokens / max(1, sum(len(text.split()) for text in texts))


def digest(value: object) -> str:
    """A hash of a string or of JSON-like data that is the same on every machine."""
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
