"""Splits a text into lines, and finds in each the passages of provisions and the act that they belong to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lm_eval_legal.citations.acts import ActReader, Mention
from lm_eval_legal.citations.conventions import CHAIN, Conventions
from lm_eval_legal.citations.provisions import Passage, read_passage

FULL_LINE = 40  # characters; a shorter line was not broken for want of room
PROSE_LINES = 8  # a list of citations never has this many full lines without a digit

_BULLET = re.compile(r" *(?:[-+*•·▪◦>#|]+ *|\(?\d{1,3}(?:[.)](?!\d)| \|(?=.{0,200}\d)) *|[^\W\d]\) ){0,4}")
_DIGIT = re.compile(r"\d")
_MARKUP = re.compile(r"[*$\\]")
LONGEST_LEAD = 500  # characters from an act at the head of a line to its first article
NEARBY = 160  # characters searched for an act that does not touch its article
# Bounds the time that any text takes. A step is a token or an attempt to read an act.
MOST_STEPS = 60_000

_BEFORE_ACT = re.compile(r"\.?[ ,:|(\[-]{0,6}")
_BEFORE_ARTICLE = re.compile(r"[ .,:|(\[)-]{0,8}(?:\([^()]{0,120}\)[ ,:|-]{0,4})?")
_WORD_START = re.compile(r"\b\w")
_SEPARATOR = re.compile(r"[(|] ?|- ")
_CELL_END = re.compile(r"\.?$| ?[|;:(-]")
_LEADING_NUMBER = re.compile(r"\d{2,4}[a-z]?")  # not one digit, which may number a list
_DIGIT = re.compile(r"\d")


class Line(NamedTuple):
    text: str  # without bullet or markup
    bullet: str  # its shape, indentation included: the same for the items of one list
    emphasised: bool


def split_lines(normalised: str, conventions: Conventions) -> Iterator[Line]:
    lines = conventions.chain.sub(CHAIN, normalised).split("\n")
    if sum(len(line) >= FULL_LINE and not _DIGIT.search(line) for line in lines) >= PROSE_LINES:
        lines = _unwrap(lines, conventions)
    parsed: dict[str, Line] = {}  # a looping model repeats its lines
    for line in filter(str.strip, lines):
        if line not in parsed:
            bullet = _bullet(line)
            text = " ".join(_MARKUP.sub("", line[len(bullet) :]).split())
            emphasised = text.endswith(":") or "#" in bullet or line.rstrip().endswith("**")
            parsed[line] = Line(text, re.sub(r"\d+", "0", bullet), emphasised)
        yield parsed[line]


def _bullet(line: str) -> str:
    match = _BULLET.match(line)
    return match[0] if match else ""


def _unwrap(lines: list[str], conventions: Conventions) -> list[str]:
    """Rejoins running text that was broken at the page margin, often inside a citation."""
    paragraphs: list[list[str]] = []
    previous = ""
    for line in lines:
        continues = (
            len(previous) >= FULL_LINE
            and not previous.rstrip().endswith(":")
            and line[:1].strip()
            and not _bullet(line)
            and not (previous.endswith(".") and conventions.marker.match(line))
        )
        if continues:
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
        previous = line
    return [" ".join(paragraph) for paragraph in paragraphs]


class Linked(NamedTuple):
    passage: Passage
    act: str
    doubtful: bool  # a heading over the line knows better


class LineReader:
    """Reads the lines of one text, until its steps are spent."""

    def __init__(self, acts: ActReader) -> None:
        self.acts, self.conventions = acts, acts.conventions
        self.steps_left = MOST_STEPS

    def read(self, line: str, headed: bool = False) -> list[Linked]:
        if not self.conventions.marker.search(line):
            return self._read_unmarked(line, headed)
        found: list[Linked] = []
        position = gap_start = 0
        leading_act = ""  # an act written before its articles holds until another is named
        while self.steps_left > 0:
            start, marked = self._next_start(line, position, after_act=bool(found) and position == gap_start)
            if start < 0:
                break
            passage = self._passage(line, start)
            position = max(passage.end, start + 1)
            if not (passage.articles or passage.points):
                continue
            if not passage.articles and self._is_transitional(line, gap_start, passage):
                continue
            after = self._act_after(line, passage)
            if not marked and not (after and after.listed):
                position = start + 1
                continue
            if not self._is_certain(line, passage, after) or self._heads_articles(line, after):
                leading_act = self._act_before(line, gap_start, start) or leading_act
            if after and after.act and not (leading_act and self._yields_to_leading(line, passage, after)):
                found.append(Linked(passage, after.act, after.doubtful))
                position, leading_act = after.end, ""
            else:
                act = leading_act or self._act_referred_to(line, passage, after, found)
                found.append(Linked(passage, act, not act))
            gap_start = position
        return found

    def heading(self, line: Line) -> str:
        """Gives the act that a line without articles consists of, or that an emphasised one opens or ends with."""
        text = line.text
        if len(text) > LONGEST_LEAD or self.steps_left <= 0:
            return ""
        if line.emphasised:
            return self._act_before(text, 0, len(text))
        mention = self._read_act(text, 0)
        return mention.act if mention and _CELL_END.match(text, mention.end) else ""

    def _is_transitional(self, line: str, start: int, passage: Passage) -> bool:
        """Tells whether these are points of an act's closing provisions, whose numbers are no articles."""
        start, end = max(start, passage.end - NEARBY), passage.end + NEARBY // 2
        following = self.conventions.marker.search(line, passage.end, end)
        return bool(
            self.conventions.transitional.search(line, start, following.start() if following else end)
        )

    def _passage(self, line: str, start: int) -> Passage:
        passage, tokens = read_passage(self.acts, line, start, self.steps_left)
        self.steps_left -= tokens + 6
        return passage

    def _read_act(self, line: str, start: int) -> Mention | None:
        mention = self.acts.read(line, start)
        self.steps_left -= 8 if mention else 1
        return mention

    def _next_start(self, line: str, position: int, after_act: bool) -> tuple[int, bool]:
        """Finds the next passage, and says whether it has a marker, unlike the 24 of "art. 23 kc i 24 kc"."""
        number = _LEADING_NUMBER.match(line) if position == 0 else None
        if number and (token := self.conventions.token.match(line, number.end())) and token["level0"]:
            return 0, False
        link = self.conventions.token.match(line, position) if after_act else None
        if link and link.lastgroup == "link" and line[link.end() : link.end() + 2].strip()[:1].isdecimal():
            return link.end(), False
        marker = self.conventions.marker.search(line, position)
        return marker.start() if marker else -1, True

    def _act_after(self, line: str, passage: Passage) -> Mention | None:
        gap = _BEFORE_ACT.match(line, passage.end)
        start = gap.end() if gap else passage.end
        if start == len(line):
            return None
        separator = line[passage.end : start].strip()
        mention = self.acts.read_after_article(line, start)
        if separator == "." and line[start - 1] == " " and not line[passage.end - 1].isdecimal():
            return None  # a new sentence
        if mention and not mention.doubtful:
            is_prose = separator and not mention.listed and not _CELL_END.match(line, mention.end)
            return None if is_prose else mention
        # The heading of the article may come first: ст. 185 «Крадіжка» КК, art. 415 - delikt (k.c.).
        if mention and (following := self._read_act(line, mention.end + 1)):
            return following
        marker = self.conventions.marker.search(line, start, start + NEARBY)
        if separator and not marker:
            for cell in _SEPARATOR.finditer(line, start, start + NEARBY):
                later = self._read_act(line, cell.end())
                if later and later.listed and not line[later.end : later.end + 3].strip(" .)|"):
                    return later._replace(doubtful=True)
        return mention if not separator or separator == "|" else None

    def _is_certain(self, line: str, passage: Passage, after: Mention | None) -> bool:
        return bool(after and after.act and not after.doubtful and line[passage.end] != ",")

    def _heads_articles(self, line: str, mention: Mention | None) -> bool:
        if not mention:
            return False
        gap = line[mention.end : mention.end + 3]
        return bool(self.conventions.marker.match(line, mention.end + len(gap) - len(gap.lstrip(" :-"))))

    def _yields_to_leading(self, line: str, passage: Passage, after: Mention) -> bool:
        """Tells whether the act after an article is the next one's, as in "k.c. art. 5, k.p.c. art. 98"."""
        return not self._is_certain(line, passage, after) or self._heads_articles(line, after)

    def _act_before(self, line: str, start: int, end: int) -> str:
        """Gives an act that opens the line, or that ends right before `end`."""
        if start == 0 and 0 < end <= LONGEST_LEAD:
            wrapper = self.conventions.wrapper.search(line, 0, end)
            opening = self._read_act(line, wrapper.end() if wrapper else 0)
            if opening and opening.act:
                return opening.act
        position = max(start, end - NEARBY)
        while self.steps_left > 0 and (word := _WORD_START.search(line, position, end)):
            mention = self._read_act(line, word.start())
            position = max(word.end(), mention.end if mention else 0)
            if mention and mention.act and CHAIN not in line[mention.end : end]:
                gap = _BEFORE_ARTICLE.fullmatch(line, min(mention.end, end), end)
                # After a comma or a full stop, only a listed act that opens its clause is taken to lead.
                opens_clause = not line[max(start, word.start() - 2) : word.start()].strip(" ,;:|(")
                if gap and (not gap[0].strip().startswith((",", ".")) or opens_clause):
                    return mention.act
        return ""

    def _act_referred_to(
        self, line: str, passage: Passage, after: Mention | None, found: list[Linked]
    ) -> str:
        """Gives the act last cited in the line, where words such as "of that act" refer to it."""
        refers_back = self.conventions.same_act.search(
            line, passage.end, after.end if after else passage.end + 12
        )
        return found[-1].act if refers_back and found else ""

    def _read_unmarked(self, line: str, headed: bool) -> list[Linked]:
        """Reads bare numbers as articles: "k.c.: 5, 58", "| k.c. | 5 |", "5 k.c.", "5" under a heading."""
        if len(line) > LONGEST_LEAD or not _DIGIT.search(line):
            return []
        opening = self._read_act(line, 0)
        gap = _BEFORE_ARTICLE.match(line, opening.end) if opening else None
        start = gap.end() if gap else 0
        if not line[start : start + 1].isdecimal():
            return []
        passage = self._passage(line, start)
        if not passage.articles:
            return []
        if opening:
            is_list = (
                opening.act and _CELL_END.match(line, passage.end) and "(" not in line[opening.end : start]
            )
            return [Linked(passage, opening.act, False)] if is_list else []
        after = self._act_after(line, passage)
        if after and after.listed and not after.doubtful:
            return [Linked(passage, after.act, False)]
        return [Linked(passage, "", True)] if headed and _CELL_END.match(line, passage.end) else []
