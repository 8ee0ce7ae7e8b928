"""Finds the words that name a label in a text, inflected or letter-spaced, and blanks them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from lm_eval_legal.text import fold

BLANK = "___"
# Headings are often typed as `W Y R O K`.
_WORD = re.compile(r"(?<!\w)(?:[^\W\d_][ \u00a0]){3,}[^\W\d_](?!\w)|[^\W_]+")
_ENDING = re.compile(r"(?<=\w{3})(?:[aeiouyаеєиіоуюяьαεηιουω]{1,2}[sσ]?|s)$")
_MAX_ENDING = 4
_LONGEST_GAP = 6


Phrase = tuple[tuple[str, ...], list[str]]


class Mention(NamedTuple):
    start: int
    end: int
    labels: list[str]


class LabelWords:
    def __init__(self, phrases: Mapping[str, Iterable[str]], decoys: Iterable[str] = ()) -> None:
        """`phrases` by label. A decoy, such as `Cour de cassation`, holds a label's word but names none."""
        labels: dict[tuple[str, ...], list[str]] = defaultdict(list, {_stem(decoy): [] for decoy in decoys})
        for label, texts in phrases.items():
            for stems in dict.fromkeys(map(_stem, texts)):
                labels[stems].append(label)
        self._by_first_stem: dict[str, list[Phrase]] = defaultdict(list)
        for stems in filter(None, labels):
            self._by_first_stem[stems[0]].append((stems, labels[stems]))
        self._starting_with = lru_cache(maxsize=2**16)(self._phrases_starting_with)

    def find(self, text: str) -> Iterator[Mention]:
        """Left to right, the longest phrase first."""
        words = list(_WORD.finditer(text))
        free = 0
        for index, word in enumerate(words):
            for stems, labels in self._starting_with(word[0]) if index >= free else ():
                rest = words[index + 1 : index + len(stems)]
                if len(rest) == len(stems) - 1 and all(
                    stem in _possible_stems(next_word[0])
                    and next_word.start() - previous.end() <= _LONGEST_GAP
                    for stem, next_word, previous in zip(stems[1:], rest, [word, *rest], strict=False)
                ):
                    free = index + len(stems)
                    if labels:
                        yield Mention(word.start(), words[free - 1].end(), labels)
                    break

    def mask(self, text: str) -> str:
        """Every label's words go, so that the blanks don't point to the gold one."""
        pieces, position = [], 0
        for mention in self.find(text):
            pieces.append(text[position : mention.start])
            position = mention.end
        return BLANK.join([*pieces, text[position:]])

    def _phrases_starting_with(self, word: str) -> list[Phrase]:
        phrases = [phrase for stem in _possible_stems(word) for phrase in self._by_first_stem.get(stem, ())]
        return sorted(phrases, key=lambda phrase: -len(phrase[0]))


def _stem(phrase: str) -> tuple[str, ...]:
    return tuple(_ENDING.sub("", word) for word in fold(phrase).split())


@lru_cache(maxsize=2**16)
def _possible_stems(word: str) -> tuple[str, ...]:
    """What the word may be an inflection of, longest first. Short stems take only short endings."""
    folded = fold(word).replace(" ", "")
    shortest = max(3, len(folded) - _MAX_ENDING, (len(folded) + 1) // 2)
    return (folded, *(folded[:size] for size in range(len(folded) - 1, shortest - 1, -1)))
