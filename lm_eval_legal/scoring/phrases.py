"""Finds known phrases in a text, whatever their case, accents or inflection, and blanks the words of labels."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from lm_eval_legal.text import fold

Value = TypeVar("Value")

WORD = re.compile(r"(?:[^\W_ʼ]|[\u0300-\u036f\u00ad])+")
# simplemma's code where it has another, and None where it lacks the language.
_DICTIONARIES = {"hr": "hbs", "mt": None}
# Only words that begin alike are looked up, so most runs load few dictionaries.
_START = 3

_fold = lru_cache(maxsize=2**17)(fold)
BLANK = "___"
# Headings are often typed as `W Y R O K`.
_WORD_OR_SPACED = re.compile(rf"(?<!\w)(?:[^\W\d_][ \u00a0]){{3,}}[^\W\d_](?!\w)|{WORD.pattern}")
_LONGEST_GAP = 6


class Phrases(Generic[Value]):
    """Phrases with a value each. Words are inflected as in `languages`. Of equal phrases, the last counts."""

    def __init__(self, phrases: Iterable[tuple[str, Value]], languages: Sequence[str]) -> None:
        self._languages = tuple(languages)
        # Without a dictionary, only a phrase with the very same first word can match.
        self._start = _START if languages else None
        distinct = {fold(text): (WORD.findall(text), value) for text, value in phrases if fold(text)}
        self._by_start: dict[str, list[tuple[list[str], Value]]] = defaultdict(list)
        for words, value in sorted(distinct.values(), key=lambda phrase: -len(phrase[0])):
            self._by_start[_fold(words[0])[: self._start]].append((words, value))

    def at(self, words: Sequence[str], start: int = 0) -> tuple[Value, int] | None:
        """Gives the value and length of the longest phrase that begins there. One that is spelt so comes first."""
        inflected = None
        for own, value in self._by_start.get(_fold(words[start])[: self._start], ()):
            if inflected and len(own) < inflected[1]:
                break
            given = words[start : start + len(own)]
            if list(map(_fold, given)) == list(map(_fold, own)):
                return value, len(own)
            if not inflected and self._inflects(own, given):
                inflected = value, len(own)
        return inflected

    def whole(self, text: str) -> Value | None:
        """Gives the value of the phrase that is all of the text."""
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
    """Gives the word and its dictionary form in each language, folded."""
    import simplemma

    dictionaries = filter(None, (_DICTIONARIES.get(language, language) for language in languages))
    forms = (simplemma.lemmatize(word.lower(), name, low_memory=True) for name in dictionaries)
    return frozenset(map(fold, (word, *forms)))


class Mention(NamedTuple):
    start: int
    end: int
    labels: list[str]


class LabelWords:
    def __init__(
        self, phrases: Mapping[str, Iterable[str]], languages: Sequence[str], decoys: Iterable[str] = ()
    ) -> None:
        """Takes `phrases` by label. A decoy, such as `Cour de cassation`, holds a label's word but names none."""
        listed = [(text, label) for label, texts in phrases.items() for text in texts]
        labels: dict[str, list[str]] = {}
        for text, label in listed:
            if label not in labels.setdefault(fold(text), []):
                labels[fold(text)].append(label)
        texts = [*decoys, *(text for text, _ in listed)]
        self._phrases = Phrases(((text, labels.get(fold(text), [])) for text in texts), languages)

    def find(self, text: str) -> Iterator[Mention]:
        """Yields the mentions from left to right, the longest phrase first."""
        places = list(_WORD_OR_SPACED.finditer(text))
        words = [place[0].replace(" ", "").replace("\u00a0", "") for place in places]
        index = 0
        while index < len(words):
            labels, size = self._phrases.at(words, index) or ([], 1)
            span = places[index : index + size]
            if labels and all(b.start() - a.end() <= _LONGEST_GAP for a, b in pairwise(span)):
                yield Mention(span[0].start(), span[-1].end(), labels)
            index += size

    def mask(self, text: str) -> str:
        """Blanks the words of every label, so that the blanks don't point to the gold one."""
        pieces, position = [], 0
        for mention in self.find(text):
            pieces.append(text[position : mention.start])
            position = mention.end
        return BLANK.join([*pieces, text[position:]])
