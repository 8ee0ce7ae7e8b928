"""Recognises known phrases in a text, whatever their case, accents or inflection."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

from lm_eval_legal.text import fold

Value = TypeVar("Value")

WORD = re.compile(r"(?:[^\W_ʼ]|[\u0300-\u036f\u00ad])+")
# simplemma's code where it has another, and None where it lacks the language.
_DICTIONARIES = {"hr": "hbs", "mt": None}
# Only words that begin alike are looked up, so most runs load few dictionaries.
_START = 3

_fold = lru_cache(maxsize=2**17)(fold)


class Phrases(Generic[Value]):
    """Phrases with a value each. Words are inflected as in `languages`. Of equal phrases, the last counts."""

    def __init__(self, phrases: Iterable[tuple[str, Value]], languages: Sequence[str]) -> None:
        self._languages = tuple(languages)
        distinct = {fold(text): (WORD.findall(text), value) for text, value in phrases if fold(text)}
        self._by_start: dict[str, list[tuple[list[str], Value]]] = defaultdict(list)
        for words, value in sorted(distinct.values(), key=lambda phrase: -len(phrase[0])):
            self._by_start[_fold(words[0])[:_START]].append((words, value))

    def at(self, words: Sequence[str], start: int = 0) -> tuple[Value, int] | None:
        """The value and length of the longest phrase that begins there. One that is spelt so comes first."""
        inflected = None
        for own, value in self._by_start.get(_fold(words[start])[:_START], ()):
            if inflected and len(own) < inflected[1]:
                break
            given = words[start : start + len(own)]
            if list(map(_fold, given)) == list(map(_fold, own)):
                return value, len(own)
            if not inflected and self._inflects(own, given):
                inflected = value, len(own)
        return inflected

    def whole(self, text: str) -> Value | None:
        """The value of the phrase that is all of the text."""
        words = WORD.findall(text)
        found = self.at(words) if words else None
        return found[0] if found and found[1] == len(words) else None

    def _inflects(self, own: Sequence[str], given: Sequence[str]) -> bool:
        if len(own) != len(given) or not self._languages:
            return False
        pairs = [(one, other) for one, other in zip(own, given, strict=True) if _fold(one) != _fold(other)]
        return all(_fold(one)[:_START] == _fold(other)[:_START] for one, other in pairs) and all(
            _lemmas(one, self._languages) & _lemmas(other, self._languages) for one, other in pairs
        )


@lru_cache(maxsize=2**16)
def _lemmas(word: str, languages: tuple[str, ...]) -> frozenset[str]:
    """The word and its dictionary form in each language, folded."""
    import simplemma

    dictionaries = filter(None, (_DICTIONARIES.get(language, language) for language in languages))
    forms = (simplemma.lemmatize(word.lower(), name, low_memory=True) for name in dictionaries)
    return frozenset(map(fold, (word, *forms)))
