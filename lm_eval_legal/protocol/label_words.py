"""Finds the words that name a label in a text, inflected or letter-spaced, and blanks them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from lm_eval_legal.phrases import WORD, Phrases
from lm_eval_legal.text import fold

BLANK = "___"
# Headings are often typed as `W Y R O K`.
_WORD = re.compile(rf"(?<!\w)(?:[^\W\d_][ \u00a0]){{3,}}[^\W\d_](?!\w)|{WORD.pattern}")
_LONGEST_GAP = 6


class Mention(NamedTuple):
    start: int
    end: int
    labels: list[str]


class LabelWords:
    def __init__(
        self, phrases: Mapping[str, Iterable[str]], languages: Sequence[str], decoys: Iterable[str] = ()
    ) -> None:
        """`phrases` by label. A decoy, such as `Cour de cassation`, holds a label's word but names none."""
        listed = [(text, label) for label, texts in phrases.items() for text in texts]
        labels: dict[str, list[str]] = {}
        for text, label in listed:
            if label not in labels.setdefault(fold(text), []):
                labels[fold(text)].append(label)
        texts = [*decoys, *(text for text, _ in listed)]
        self._phrases = Phrases(((text, labels.get(fold(text), [])) for text in texts), languages)

    def find(self, text: str) -> Iterator[Mention]:
        """Left to right, the longest phrase first."""
        places = list(_WORD.finditer(text))
        words = [place[0].replace(" ", "").replace("\u00a0", "") for place in places]
        index = 0
        while index < len(words):
            labels, size = self._phrases.at(words, index) or ([], 1)
            run = places[index : index + size]
            if labels and all(b.start() - a.end() <= _LONGEST_GAP for a, b in pairwise(run)):
                yield Mention(run[0].start(), run[-1].end(), labels)
            index += size

    def mask(self, text: str) -> str:
        """Every label's words go, so that the blanks don't point to the gold one."""
        pieces, position = [], 0
        for mention in self.find(text):
            pieces.append(text[position : mention.start])
            position = mention.end
        return BLANK.join([*pieces, text[position:]])
