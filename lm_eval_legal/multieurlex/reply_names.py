"""Reads the labels that one line of a ranking names."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from lm_eval_legal.scoring.lines import heads
from lm_eval_legal.scoring.phrases import Phrases
from lm_eval_legal.scoring.reply_words import reply_words
from lm_eval_legal.text import fold, fold_keeping_accents

_SEPARATOR = re.compile(r"[;,|•·]|\s>\s")
_NOTATION = re.compile(r"\W*\d{2,6}\W+")  # The "20" of "20 TRADE".
_MOST_COMMAS_IN_A_NAME = 4
_MOST_WORDS_IN_A_NAME = 12
_MOST_PIECES = 500
# An invented name among labels has at most this many words. More make a sentence.
_WORDS_IN_AN_INVENTION = 4


class Item(NamedTuple):
    """One rank. `concepts` is empty for an invented name, and has several for a name that labels share."""

    concepts: Sequence[str] = ()
    is_commented: bool = False
    # The text of an invented name.
    written: str = ""


class LabelNames:
    def __init__(self, names: Mapping[str, str], language: str) -> None:
        self._names, self._language, self._words = names, language, reply_words(language)
        self._exact: dict[str, list[str]] = defaultdict(list)
        self._folded: dict[str, list[str]] = defaultdict(list)
        for concept, name in names.items():
            self._exact[fold_keeping_accents(name)].append(concept)
            self._folded[fold(name)].append(concept)
        self.concepts = lru_cache(maxsize=2**14)(self._concepts)
        self.item = lru_cache(maxsize=2**14)(self._item)

    def _concepts(self, name: str) -> Sequence[str]:
        """Looks up a name: as it is spelt, then without accents, then inflected."""
        found = self._exact.get(fold_keeping_accents(name)) or self._folded.get(fold(name))
        if found or len(name.split()) > _MOST_WORDS_IN_A_NAME:
            return found or ()
        return self._inflected.whole(name) or ()

    @cached_property
    def _inflected(self) -> Phrases[list[str]]:
        return Phrases(((name, self._folded[fold(name)]) for name in self._names.values()), [self._language])

    def _item(self, text: str) -> Item:
        """Gives the label that a text begins with. It is tried whole before its comment is dropped."""
        notation = _NOTATION.match(text)
        for candidate in (text, text[notation.end() :]) if notation else (text,):
            for head, comment in heads(candidate):
                if concepts := self.concepts(head):
                    return Item(concepts, is_commented=len(fold(comment).split()) > 1)
        return Item(written=text)

    def marked(self, text: str) -> list[Item]:
        """Gives the ranks of a line that has a list mark. It always holds at least one."""
        if (item := self.item(text)).concepts:
            return [item]
        key, colon, value = text.partition(":")
        if colon and fold(key) in self._words.answer:  # "1. Label: trade"
            return [self.item(value.strip("*_ "))]
        cells = text.split(" | ")
        if len(cells) > 1:
            name = next((cell for cell in cells if not fold(cell).replace(" ", "").isdigit()), "")
            return [self.item(name)]
        if (listed := self.in_a_row(text)) and all(item.concepts for item in listed):
            return listed
        name, _, comment = text.partition(",")
        if len(comment.split()) > 3:
            return [Item(self.concepts(name), is_commented=True, written=text)]
        return [Item(written=text)]

    def in_a_row(self, text: str) -> list[Item]:
        """Reads several labels on one line, though names may hold commas. Gives none for one label or prose."""
        pieces = [piece.strip() for piece in _SEPARATOR.split(text, _MOST_PIECES) if fold(piece)]
        if not pieces or self.concepts(text) or self._has_comment_with_commas(pieces[0]):
            return []
        items: list[Item] = []
        start = sentences = 0
        while start < len(pieces):
            for end in range(min(len(pieces), start + _MOST_COMMAS_IN_A_NAME + 1), start, -1):
                if found := self._joined(" ".join(pieces[start:end]), is_last=end == len(pieces)):
                    break
            else:
                found = [self.item(pieces[start])]
                sentences += not found[0].concepts and len(pieces[start].split()) > _WORDS_IN_AN_INVENTION
            items += found
            start = end
        labels = sum(bool(item.concepts) for item in items)
        is_list = (items[0].concepts and labels > 1) or (2 * labels >= len(items) and not sentences)
        return items if is_list and len(items) > 1 else []

    def in_a_sentence(self, text: str) -> list[Item]:
        """Gives the labels that end a sentence such as "The labels are trade, law and energy."."""
        words = text.split()
        for start in range(1, min(len(words), 30)):
            lead = fold(words[start - 1]).split()
            if self._words.denials.any_in(lead) or self._words.hedges.any_in(lead):
                break
            items = self.in_a_row(" ".join(words[start:]))
            if items and all(item.concepts and not item.is_commented for item in items):
                return items
        return []

    def _joined(self, text: str, is_last: bool) -> list[Item]:
        """Reads one label or, at the end of a row, "and energy" or "law and energy"."""
        if concepts := self.concepts(text):
            return [Item(concepts)]
        words = text.split() if is_last else []
        for place, word in enumerate(words[: 2 * _MOST_WORDS_IN_A_NAME]):
            if fold(word) in self._words.ands:
                names = [" ".join(part) for part in (words[:place], words[place + 1 :]) if part]
                if names and all(map(self.concepts, names)):
                    return [Item(self.concepts(name)) for name in names]
        return []

    def _has_comment_with_commas(self, first: str) -> bool:
        """Tells whether the row is one label with a comment, as in "trade (imports, law, energy)"."""
        opens_comment = first.count("(") != first.count(")") or re.search(r"\s[-–—]\s|:", first)
        return bool(opens_comment and not self.concepts(first) and self.item(first).concepts)
