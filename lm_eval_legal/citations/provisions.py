"""Reads a passage of provisions, such as "art. 5 i 58 § 1-2 w zw. z art. 300", up to the name of its act."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from lm_eval_legal.citations.acts import ActReader
from lm_eval_legal.citations.conventions import LETTER

LONGEST_RANGE = 60
LONGEST_BRACKET = 120
# In "art. 481 § 1 i 455" the jump shows that 455 is an article. Points go higher than paragraphs.
LONGEST_PARAGRAPH_STEP = 15
LONGEST_POINT_STEP = 40
LONGEST_DIVIDED_STEP = 9  # to a number with sub-units of its own: "art. 12 ust. 1 i 13 pkt 1"

_FIRST_LETTERS = "abcdefghабвгдеє"  # later letters are words, as "w" and "z" are
_NUMBER = re.compile(r"(\d{1,5})((?:\.\d{1,3}(?!\d)){0,4})")
_ROMAN = re.compile(r" ?((?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3}))(?!\w| ?\d)")
_SUFFIX = re.compile(rf"{LETTER}{{1,3}}(?!{LETTER})|{LETTER}")
_DOTTED_LETTERS = re.compile(rf"{LETTER}\.{LETTER}\.")
_SPACED_SUFFIX = re.compile(r" ([a-h])(?![\w.)/])")
_HYPHEN_INDEX = re.compile(r"-(\d{1,2})(?![\d.]\d|\d)")
_SPACED_INDEX = re.compile(r" (\d{1,2}[a-h]?)(?![\w/]|\.\d)")


class Number(NamedTuple):
    base: int
    letters: str = ""
    raised: str = ""  # the 1 of 385¹ and of 111-1
    decimals: str = ""  # the .1 of 10.1


Span = tuple[Number, Number]  # first and last; the same twice where there is no range


@dataclass
class Passage:
    end: int
    articles: list[Span] = field(default_factory=list)
    points: list[Span] = field(default_factory=list)  # count only in an act that has no articles


def read_passage(acts: ActReader, text: str, start: int, token_limit: int) -> tuple[Passage, int]:
    """Gives the passage that begins at `start` with a marker or an article's number, and the tokens that it took."""
    reader = _PassageReader(acts, text, start)
    tokens = 0
    while tokens < token_limit and reader.take_token():
        tokens += 1
    return reader.passage, tokens


def expand(first: Number, last: Number) -> list[Number]:
    """Gives every article of a range, or only its ends where it is too long or its steps are not known."""
    if first.base != last.base:
        short = last.base - first.base <= LONGEST_RANGE and not (first.decimals or last.decimals)
        inner = [Number(base) for base in range(first.base + 1, last.base)] if short else []
    elif last.raised.isdecimal() and (first.raised or "0").isdecimal():
        indices = range(int(first.raised or 0) + 1, int(last.raised))
        inner = [last._replace(raised=str(index)) for index in indices if len(indices) < LONGEST_RANGE]
    elif len(first.letters) == len(last.letters) == 1 and (first.letters + last.letters).isascii():
        codes = range(ord(first.letters) + 1, ord(last.letters))
        inner = [last._replace(letters=chr(code)) for code in codes]
    else:
        inner = []
    return [first, *inner, last]


class _PassageReader:
    def __init__(self, acts: ActReader, text: str, start: int) -> None:
        self.acts, self.conventions, self.text = acts, acts.conventions, text
        self.passage = Passage(start)
        self.position = start
        self.previous = "link"  # the kind of the last token
        self.target: list[Span] | None = self.passage.articles  # where numbers go; None for sub-units
        self.depth: int | None = None  # of the sub-unit being listed
        self.attached_depth: int | None = None  # of the first sub-unit written after its article
        self.last_sub_unit = 0
        self.range_is_open = False  # across a repeated marker, as in "§ 5 až § 8"
        self.open_points = 0  # points that an article may yet claim, as in "п. 2 ч. 1 ст. 5"

    def take_token(self) -> bool:
        token = self.conventions.token.match(self.text, self.position)
        kind = (token.lastgroup or "") if token else ""
        if kind != "number" and (self._take_roman() or self._take_bare_letter(kind)):
            return True
        if not token:
            return False
        if kind == "number":
            return self._take_number(token.end())
        if kind != "article" and self._opens_something_else(token, kind):
            return False
        if kind == "article":
            self.range_is_open = self.previous == "range" and self.depth is None
            del self.passage.points[len(self.passage.points) - self.open_points :]
            self.target, self.depth, self.attached_depth, self.open_points = (
                self.passage.articles,
                None,
                None,
                0,
            )
        elif kind.startswith("level"):
            self._open_sub_unit(token, int(kind.removeprefix("level")))
            kind = "level"
        self.position = token.end()
        if kind not in ("link", "range"):
            self.passage.end = self.position
        if not (kind == "aside" and self.previous == "link"):
            self.previous = kind
        return True

    def _opens_something_else(self, token: re.Match[str], kind: str) -> bool:
        """Tells a bracket with the act or more provisions in it, and "a. t." or "p.p.s.a.", from a token."""
        if kind == "bracket":
            inside = token.start(kind) + 1
            marker = self.conventions.marker.search(self.text, inside, token.end())
            return bool(marker or self.acts.read(self.text, inside))
        if not token[kind][0].isalpha() or self.text[token.end() : token.end() + 2].strip()[:1].isdecimal():
            return False
        if _DOTTED_LETTERS.match(self.text, token.start(kind)) and kind.startswith("level"):
            return self.previous == "value" and token[kind].count(".") == 1
        mention = self.acts.read(self.text, token.start(kind))
        return bool(mention and mention.act)

    def _act_at(self, position: int) -> bool:
        return bool(self.acts.names.match(self.text, position)[0])

    def _take_roman(self) -> bool:
        """Takes the articles of an amending act: "čl. II a XII"."""
        articles = self.passage.articles
        opens = self.previous == "article" and "§" not in self.text[max(self.position - 2, 0) : self.position]
        goes_on = self.previous == "link" and articles and not articles[-1][0].base and self.depth is None
        match = _ROMAN.match(self.text, self.position) if opens or goes_on else None
        if not match or not match[1] or (goes_on and len(match[1]) == 1):
            return False
        articles.append((Number(0, match[1]), Number(0, match[1])))
        return self._took_value(match.end())

    def _take_bare_letter(self, kind: str) -> bool:
        """Takes the letters of "lit. a i b" and of "ust. 2 a"."""
        if self.depth is None or (kind and (kind, self.previous) != ("link", "level")):
            return False
        match = self.conventions.bare_letter.match(self.text, self.position)
        if (
            not match
            or self._act_at(match.end() - 1)
            or (self.previous == "value" and match[0][-1] not in _FIRST_LETTERS)
        ):
            return False
        return self._took_value(match.end())

    def _took_value(self, end: int) -> bool:
        self.passage.end = self.position = end
        self.previous = "value"
        return True

    def _open_sub_unit(self, token: re.Match[str], depth: int) -> None:
        detached = self.previous == "link"
        if self.depth is None and self.passage.articles and not detached:
            self.attached_depth = depth
        is_point = detached and self.conventions.point.fullmatch(token[0].strip())
        self.target = self.passage.points if is_point else None
        self.depth, self.last_sub_unit = depth, 0

    def _take_number(self, start: int) -> bool:
        digits = _NUMBER.match(self.text, start)
        if not digits or self.previous in ("value", "letter", "bracket"):
            return False
        after_marker = self.previous in ("article", "level")
        if self.text[digits.end() : digits.end() + 1].isdecimal() or (
            not after_marker and self.conventions.not_an_article.match(self.text, digits.end(1))
        ):
            return False
        number, end = self._read_number(digits)
        if self.previous == "link" and self._returns_to_articles(number, end):
            self.target, self.depth, self.attached_depth = self.passage.articles, None, None
        if self.depth is not None:
            self.last_sub_unit = number.base
        if self.target is not None:
            in_range = self.previous == "range" or (self.previous == "article" and self.range_is_open)
            if in_range and self.target and number > self.target[-1][1]:
                self.target[-1] = self.target[-1][0], number
            elif self.previous == "range" and self.target:
                return False
            else:
                self.target.append((number, number))
                self.open_points += self.target is self.passage.points
        before = self.text[max(end - LONGEST_BRACKET, 0) : end]
        if (
            self.depth is not None
            and self.text.startswith(")", end)
            and before.rfind("(") <= before.rfind(")")
        ):
            end += 1  # "pkt 1)"
        return self._took_value(end)

    def _returns_to_articles(self, number: Number, end: int) -> bool:
        if self.depth is None or self.attached_depth is None:
            return False
        following = self.conventions.token.match(self.text, end)
        kind = (following.lastgroup or "") if following else ""
        step = number.base - self.last_sub_unit
        if kind.startswith("level"):
            return int(kind.removeprefix("level")) <= self.attached_depth or step > LONGEST_DIVIDED_STEP
        return step > (LONGEST_POINT_STEP if self.depth else LONGEST_PARAGRAPH_STEP)

    def _read_number(self, digits: re.Match[str]) -> tuple[Number, int]:
        text, base, raised = self.text, int(digits[1]), ""
        letters, end = self._read_suffix(digits.end())
        if index := self.conventions.index.match(text, end):
            raised, end = (
                index[1] + "".join(filter(str.isalpha, text[index.end(1) : index.end()])),
                index.end(),
            )
        elif (index := _HYPHEN_INDEX.match(text, end)) and int(index[1]) <= base:
            raised, end = index[1], index.end()  # no range goes backwards
        elif (index := _SPACED_INDEX.match(text, end)) and self._citation_goes_on(index.end()):
            raised, end = index[1], index.end()  # a superscript that lost its height
        return Number(base, letters, raised, digits[2]), end

    def _read_suffix(self, start: int) -> tuple[str, int]:
        """Reads the b of 14b, but not the kp of 300kp, the i of 1i2, or the a of "14 a § 7"."""
        text = self.text
        if suffix := _SUFFIX.match(text, start):
            after = text[suffix.end() : suffix.end() + 2]
            if len(suffix[0]) == 1 and not (after[:1] == "." or after[:1].isalnum()):
                is_link = suffix[0] == "i" and after[1:].isdecimal()
                return ("", start) if is_link else (suffix[0], suffix.end())
            token = self.conventions.token.match(text, start)
            joins = token and (token.lastgroup not in ("link", "letter") or after[:1].isdecimal())
            if (
                joins
                or self._act_at(start)
                or (self.conventions.any_kind.match(text, start) and after != ".")
            ):
                return "", start
            if len(suffix[0]) > 1 and self._act_at(start + 1):
                return suffix[0][0], start + 1
            if not after[:1].isalpha() or self._citation_goes_on(suffix.end()):
                return suffix[0], suffix.end()
        elif self.depth is None and (suffix := _SPACED_SUFFIX.match(text, start)):
            is_suffix = self._citation_goes_on(suffix.end()) and not self._act_at(start + 1)
            return (suffix[1], suffix.end()) if is_suffix else ("", start)
        return "", start

    def _citation_goes_on(self, position: int) -> bool:
        """Tells whether a sub-unit, a separator or an act follows, rather than a new article or prose."""
        if token := self.conventions.token.match(self.text, position):
            return token.lastgroup not in ("article", "number", "aside", "letter")
        return bool(self.acts.read(self.text, position + 1))
