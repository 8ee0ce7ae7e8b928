"""What the words around an answer say about it, in the reply's language."""

from enum import IntEnum
from functools import cache
from pathlib import Path

from lm_eval_legal.io.reading import read_yaml
from lm_eval_legal.text import fold

# A longer heading is a sentence or a title, in which a single word tells nothing.
_SHORT_HEADING = 7
# How near a denial must be to the word that it denies.
_REACH = 3


class Role(IntEnum):
    """What a heading makes of the lines under it."""

    REJECTED = 0
    ASIDE = 1
    NEUTRAL = 2
    ANSWER = 3
    FINAL = 4


class WordList:
    def __init__(self, entries: list[str]) -> None:
        self._words = {fold(entry) for entry in entries if not entry.endswith("*")}
        self._starts = tuple(fold(entry) for entry in entries if entry.endswith("*"))

    def __contains__(self, word: object) -> bool:
        """Looks up a folded word."""
        return isinstance(word, str) and (word in self._words or word.startswith(self._starts))

    def any_in(self, words: list[str]) -> bool:
        return any(word in self for word in words)


class ReplyWords:
    """The lists of `reply_words.yaml` for one language, with the English ones."""

    def __init__(self, language: str) -> None:
        tables = [_tables().get(language, {}), _tables()["en"]]

        def listed(key: str) -> WordList:
            return WordList([word for table in tables for word in table.get(key, "").split()])

        self.denials, self.without, self.hedges = listed("denials"), listed("without"), listed("hedges")
        self.clause_starts, self.copulas, self.ands = (
            listed("clause_starts"),
            listed("copulas"),
            listed("and"),
        )
        self.answer, self._final, self._aside = listed("answer"), listed("final"), listed("aside")
        self._fitting, self._rejected = listed("fitting"), listed("rejected")

    def role(self, heading: str) -> Role:
        words = fold(heading).split()
        # A number marks a title, as in "Regulation (EC) No 77/2009".
        is_short = len(words) <= _SHORT_HEADING and not any(
            len(word) > 2 and word.isdigit() for word in words
        )
        if self._denies_fit(words[-_SHORT_HEADING:]) or (is_short and self._rejected.any_in(words)):
            return Role.REJECTED
        if is_short and len(words) <= 2 and self.denials.any_in(words) and not any(map(str.isdigit, words)):
            return Role.REJECTED
        if is_short and self._final.any_in(words):
            return Role.FINAL
        if is_short and (self._aside.any_in(words) or self.denials.any_in(words)):
            return Role.ASIDE
        return Role.ANSWER if self.answer.any_in(words[-_SHORT_HEADING:]) else Role.NEUTRAL

    def _denies_fit(self, words: list[str]) -> bool:
        return any(
            self._fitting.any_in(words[max(0, place - 1) : place + 1 + _REACH])
            for place, word in enumerate(words)
            if word in self.denials
        )


reply_words = cache(ReplyWords)


@cache
def _tables() -> dict[str, dict[str, str]]:
    return read_yaml(Path(__file__).with_suffix(".yaml"))
