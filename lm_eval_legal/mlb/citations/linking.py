"""Find the runs of provisions in one line, and the act that the line gives to each."""

import re
from typing import NamedTuple

from lm_eval_legal.mlb.citations.acts import ActReader, Mention
from lm_eval_legal.mlb.citations.conventions import CHAIN
from lm_eval_legal.mlb.citations.layout import Line
from lm_eval_legal.mlb.citations.provisions import Run, read_run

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


class Linked(NamedTuple):
    run: Run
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
            run = self._run(line, start)
            position = max(run.end, start + 1)
            if not (run.articles or run.points):
                continue
            if not run.articles and self._is_transitional(line, gap_start, run):
                continue
            after = self._act_after(line, run)
            if not marked and not (after and after.listed):
                position = start + 1
                continue
            if not self._is_certain(line, run, after) or self._heads_articles(line, after):
                leading_act = self._act_before(line, gap_start, start) or leading_act
            if after and after.act and not (leading_act and self._yields_to_leading(line, run, after)):
                found.append(Linked(run, after.act, after.doubtful))
                position, leading_act = after.end, ""
            else:
                act = leading_act or self._act_referred_to(line, run, after, found)
                found.append(Linked(run, act, not act))
            gap_start = position
        return found

    def heading(self, line: Line) -> str:
        """The act that a line without articles consists of, or that an emphasised one opens or ends with."""
        text = line.text
        if len(text) > LONGEST_LEAD or self.steps_left <= 0:
            return ""
        if line.emphasised:
            return self._act_before(text, 0, len(text))
        mention = self._read_act(text, 0)
        return mention.act if mention and _CELL_END.match(text, mention.end) else ""

    def _is_transitional(self, line: str, start: int, run: Run) -> bool:
        """Whether these are points of an act's closing provisions, whose numbers are no articles."""
        start, end = max(start, run.end - NEARBY), run.end + NEARBY // 2
        following = self.conventions.marker.search(line, run.end, end)
        return bool(
            self.conventions.transitional.search(line, start, following.start() if following else end)
        )

    def _run(self, line: str, start: int) -> Run:
        run, tokens = read_run(self.acts, line, start, self.steps_left)
        self.steps_left -= tokens + 6
        return run

    def _read_act(self, line: str, start: int) -> Mention | None:
        mention = self.acts.read(line, start)
        self.steps_left -= 8 if mention else 1
        return mention

    def _next_start(self, line: str, position: int, after_act: bool) -> tuple[int, bool]:
        """Where the next run starts, and whether at a marker, unlike the 24 of "art. 23 kc i 24 kc"."""
        number = _LEADING_NUMBER.match(line) if position == 0 else None
        if number and (token := self.conventions.token.match(line, number.end())) and token["level0"]:
            return 0, False
        link = self.conventions.token.match(line, position) if after_act else None
        if link and link.lastgroup == "link" and line[link.end() : link.end() + 2].strip()[:1].isdecimal():
            return link.end(), False
        marker = self.conventions.marker.search(line, position)
        return marker.start() if marker else -1, True

    def _act_after(self, line: str, run: Run) -> Mention | None:
        gap = _BEFORE_ACT.match(line, run.end)
        start = gap.end() if gap else run.end
        if start == len(line):
            return None
        separator = line[run.end : start].strip()
        mention = self.acts.read_after_article(line, start)
        if separator == "." and line[start - 1] == " " and not line[run.end - 1].isdecimal():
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

    def _is_certain(self, line: str, run: Run, after: Mention | None) -> bool:
        return bool(after and after.act and not after.doubtful and line[run.end] != ",")

    def _heads_articles(self, line: str, mention: Mention | None) -> bool:
        if not mention:
            return False
        gap = line[mention.end : mention.end + 3]
        return bool(self.conventions.marker.match(line, mention.end + len(gap) - len(gap.lstrip(" :-"))))

    def _yields_to_leading(self, line: str, run: Run, after: Mention) -> bool:
        """In "k.c. art. 5, k.p.c. art. 98" the act after an article belongs to the next one."""
        return not self._is_certain(line, run, after) or self._heads_articles(line, after)

    def _act_before(self, line: str, start: int, end: int) -> str:
        """An act that opens the line, or that ends right before `end`."""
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

    def _act_referred_to(self, line: str, run: Run, after: Mention | None, found: list[Linked]) -> str:
        """The words "of that act" mean the act last cited in the line."""
        refers_back = self.conventions.same_act.search(line, run.end, after.end if after else run.end + 12)
        return found[-1].act if refers_back and found else ""

    def _read_unmarked(self, line: str, headed: bool) -> list[Linked]:
        """Articles given by bare numbers: "k.c.: 5, 58", "| k.c. | 5 |", "5 k.c.", "5" under a heading."""
        if len(line) > LONGEST_LEAD or not _DIGIT.search(line):
            return []
        opening = self._read_act(line, 0)
        gap = _BEFORE_ARTICLE.match(line, opening.end) if opening else None
        start = gap.end() if gap else 0
        if not line[start : start + 1].isdecimal():
            return []
        run = self._run(line, start)
        if not run.articles:
            return []
        if opening:
            is_list = opening.act and _CELL_END.match(line, run.end) and "(" not in line[opening.end : start]
            return [Linked(run, opening.act, False)] if is_list else []
        after = self._act_after(line, run)
        if after and after.listed and not after.doubtful:
            return [Linked(run, after.act, False)]
        return [Linked(run, "", True)] if headed and _CELL_END.match(line, run.end) else []
