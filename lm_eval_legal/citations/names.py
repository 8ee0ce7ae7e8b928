"""Looks up the names and abbreviations of the acts in a country's table."""

import re
from dataclasses import dataclass, field

from lm_eval_legal.citations.conventions import LETTER, WORD, Conventions

# A dot separates words only after a short one: "tr. řádu", but not across the end of a sentence.
_NEXT_WORD = re.compile(r"(?:(?<!\w{6})\.)?[ ,-]{0,3}(\w+)")
# In "k.p. a także" the "a" is a word, not the end of k.p.a.
_ABBREVIATION_END = rf"(?!{LETTER})(?!(?<= [aiouwz]) \w)(?!\.{LETTER}(?:\.|\Z))\.?"


@dataclass
class _Node:
    act: str = ""
    next: dict[str, "_Node"] = field(default_factory=dict)


class Names:
    """Matches names by their word stems, and abbreviations by their letters. The longest match wins."""

    def __init__(self, conventions: Conventions, names: dict[str, str]) -> None:
        self._conventions = conventions
        self._root = _Node()
        self._abbreviations: dict[str, str] = {}
        patterns = set()
        for name, act in names.items():
            words = WORD.findall(conventions.spelling.normalise(name))
            if name.endswith(".") or name.isupper():
                self._abbreviations["".join(words)] = act
                patterns.add(r"\.? ?".join(words))
            else:
                node = self._root
                for stem in self.stems(" ".join(words)):
                    node = node.next.setdefault(stem, _Node())
                node.act = act
        longest_first = sorted(patterns, key=lambda pattern: (-len(pattern.replace(r"\.? ?", "")), pattern))
        self._abbreviation = re.compile(f"(?:{'|'.join(longest_first)}){_ABBREVIATION_END}")

    def words(self, text: str) -> list[str]:
        return [word for word in WORD.findall(text) if word not in self._conventions.ignored]

    def stems(self, text: str) -> list[str]:
        return [self._conventions.spelling.stem(word) for word in self.words(text)]

    def match(self, text: str, start: int) -> tuple[str, int]:
        """Gives the act named at `start` and the end of its name, or "" and `start`."""
        act, end = self._walk(self._root, text, start)
        short = self._abbreviation.match(text, start)
        if short and short.end() >= end:
            return self._abbreviations["".join(WORD.findall(short[0]))], short.end()
        return act, end

    def match_title(self, kind: str, text: str, start: int) -> tuple[str, int]:
        """Matches a title that a date or a number has parted from its kind."""
        node = self._descend(self.stems(self._conventions.spelling.normalise(kind)))
        return self._walk(node, text, start) if node else ("", start)

    def is_unfinished(self, text: str) -> bool:
        """Tells whether the text is the beginning of a name or an abbreviation, and not all of one."""
        words = WORD.findall(text)
        if not words or self.match(text, 0)[1] >= len(text.rstrip(". ")):
            return False
        if any(letters.startswith("".join(words)) for letters in self._abbreviations):
            return True
        node = self._descend(self.stems(" ".join(words[:-1])))
        if node and words[-1] in self._conventions.ignored:
            return not node.act
        if node is None:
            return False
        completed = self._conventions.spelling.completed_stems(words[-1])
        return any(stem.startswith(words[-1]) or stem in completed for stem in node.next)

    def _descend(self, stems: list[str]) -> _Node | None:
        node = self._root
        for stem in stems:
            if stem not in node.next:
                return None
            node = node.next[stem]
        return node

    def _walk(self, node: _Node, text: str, start: int) -> tuple[str, int]:
        found, position, skipped = ("", start), start, 0
        while word := _NEXT_WORD.match(text, position):
            position = word.end()
            if word[1] in self._conventions.ignored and node is not self._root and skipped < 6:
                skipped += 1
            elif following := node.next.get(self._conventions.spelling.stem(word[1])):
                node = following
                if node.act:
                    found = node.act, position
            else:
                break
        return found
