"""Comparing, counting and hashing text."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable

_MARKS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WORD = re.compile(r"[^\W_ʼ]+")
# Letters whose stroke Unicode does not treat as an accent.
_STROKED = (("ł", "l"), ("đ", "d"), ("ħ", "h"), ("ø", "o"))


def fold(text: str) -> str:
    """Puts a text in lower case, without accents, and with single spaces in place of punctuation."""
    text = _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    for stroked, plain in _STROKED:
        text = text.replace(stroked, plain)
    return " ".join(_WORD.findall(text))


def fold_keeping_accents(text: str) -> str:
    """Folds a text, but keeps `marché` and `marche` apart."""
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def squeeze(text: str) -> str:
    return " ".join(text.split())


def printable(text: object) -> str:
    """Replaces the characters that a terminal or a page would act on."""
    return _CONTROL.sub("\ufffd", str(text).replace("\r\n", "\n"))


def per_word(tokens: int, texts: Iterable[str]) -> float:
    """Gives the fertility, over whitespace-separated words."""
    return tokens / max(1, sum(len(text.split()) for text in texts))


def sha256(parts: Iterable[bytes]) -> str:
    """Hashes bytes that come in parts. Every hash and checksum of the pack is made here."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part)
    return hashed.hexdigest()


def digest(value: object, length: int = 16) -> str:
    """Hashes a string or JSON-like data, with the same result on every machine."""
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
    return sha256([text.encode()])[:length]
