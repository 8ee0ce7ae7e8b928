"""Reads the class that a reply asserts in sentences."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from lm_eval_legal.scoring.phrases import WORD, Phrases
from lm_eval_legal.scoring.reply_words import ReplyWords, reply_words
from lm_eval_legal.text import fold

_SENTENCE_END = re.compile(r"(?<=[.!?])[*_]{0,2}\s+|\n")
_CLAUSE_END = re.compile(r"[,;:]")
_BOLD = re.compile(r"\*\*([^*\n]{1,200})\*\*")
# Dutch "of" and Polish "to" mean something else in a sentence that has one of these.
_ENGLISH = {"the", "this", "it", "that"}
_MOST_SENTENCES = 200
# As in "is a judgment" and "jedná se o nález".
_WORDS_AFTER_COPULA = 3


class Name(NamedTuple):
    """Words that name a label. `label` is None for a phrase that only holds a label's word."""

    label: str | None


class _Claim(NamedTuple):
    label: str
    sentence: int
    # The sentence only weighs the label.
    is_hedged: bool
    # It says that the document is this.
    is_stated: bool


class SentenceReader:
    """Reads prose. `general` are labels that are also the ordinary word for any decision."""

    def __init__(self, names: Phrases[str | None], language: str, general: Collection[str]) -> None:
        self._names, self._language, self._general = names, language, general

    def read(self, text: str, label_of: Callable[[str], str | None]) -> str | None:
        """Gives the label in bold in the first sentence, the one that the document is said to be, or the only one."""
        sentences = [one for one in _SENTENCE_END.split(text, _MOST_SENTENCES) if fold(one)]
        claims = [claim for place, one in enumerate(sentences) for claim in self._claims(one, place)]
        if any(claim.label not in self._general for claim in claims):
            claims = [
                claim
                for claim in claims
                if claim.label not in self._general or _is_only_stated(claim, claims)
            ]
        opening = [claim for claim in claims if claim.sentence == 0]
        bold = set(filter(None, map(label_of, _BOLD.findall(text))))
        if (
            len(bold) == 1
            and bold <= {one.label for one in opening}
            and not any(one.is_hedged for one in opening)
        ):
            return bold.pop()
        # A last sentence that was cut off may have gone on to deny its label.
        is_finished = bool(sentences) and sentences[-1].rstrip("*_ ").endswith((".", "!"))
        places = {0, len(sentences) - 1} if is_finished else {0}
        deciding = [claim for claim in claims if claim.is_stated and not claim.is_hedged] or claims
        labels = {claim.label for claim in deciding}
        is_placed = any(claim.sentence in places for claim in deciding)
        spoken_in = {claim.sentence for claim in deciding}
        is_hedged = any(claim.is_hedged and claim.sentence >= min(spoken_in) for claim in claims)
        return labels.pop() if len(labels) == 1 and is_placed and not is_hedged else None

    def tokens(self, text: str) -> list[str | Name]:
        """Gives the folded words of a text, with each label's name, the longest first, as one `Name`."""
        words, place = WORD.findall(text), 0
        tokens: list[str | Name] = []
        while place < len(words):
            label, size = self._names.at(words, place) or (None, 0)
            tokens.append(Name(label) if size else fold(words[place]))
            place += size or 1
        return tokens

    def words_for(self, text: str) -> ReplyWords:
        return reply_words("en" if not _ENGLISH.isdisjoint(fold(text).split()) else self._language)

    def _claims(self, sentence: str, place: int) -> Iterator[_Claim]:
        """Yields each label that the sentence names without denying it."""
        words = self.words_for(sentence)
        for clause in self._clauses(sentence, words):
            if any(token in words.denials for token in clause):
                continue
            is_hedged = any(token in words.hedges for token in clause) or sentence.rstrip().endswith("?")
            # "supreme and common" states neither.
            names_several = (
                len({token.label for token in clause if isinstance(token, Name)} - {None, *self._general}) > 1
            )
            for index, token in enumerate(clause):
                following = clause[index + 1] if index + 1 < len(clause) else ""
                if token in words.without and not (isinstance(following, str) and following.isdigit()):
                    break
                if isinstance(token, Name) and token.label:
                    before = clause[max(0, index - _WORDS_AFTER_COPULA) : index]
                    is_stated = any(word in words.copulas for word in before) and not names_several
                    yield _Claim(token.label, place, is_hedged, is_stated)

    def _clauses(self, sentence: str, words: ReplyWords) -> Iterator[list[str | Name]]:
        for part in _CLAUSE_END.split(sentence):
            clause: list[str | Name] = []
            for token in self.tokens(part):
                if token in words.clause_starts:
                    yield clause
                    clause = []
                else:
                    clause.append(token)
            yield clause


def _is_only_stated(claim: _Claim, claims: list[_Claim]) -> bool:
    return claim.is_stated and not any(other.is_stated and other.label != claim.label for other in claims)
