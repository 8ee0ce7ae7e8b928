"""Finds the citations of a whole text: lines under their headings, less the stump of a cut-off list."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lm_eval_legal.citations.acts import ActReader, act_reader
from lm_eval_legal.citations.conventions import Conventions
from lm_eval_legal.citations.editions import has_number_of
from lm_eval_legal.citations.linking import LONGEST_LEAD, NEARBY, Line, LineReader, Linked, split_lines
from lm_eval_legal.citations.provisions import Number, Passage, expand

MOST_EXPANDED = 20_000  # articles in one text, after which a range gives only its ends
SHORT_TAIL = 12  # characters; a full stop so soon after an article ends an abbreviation, as in "z. č."

_CLOSED = re.compile(r'(?:[)|;]|\w"+)\.?$')
_CUT_YEAR = re.compile(r"\d(?:/(?:\d?|19|20|\d{3})|-)$")
_SERIAL = re.compile(r"[ .]\d{1,3}$")  # a gazette number that has lost its year
_DIGIT = re.compile(r"\d")
_BLANK_LINE = re.compile(r"\S *\n *\n")


class Citation(NamedTuple):
    act: str  # "" where the text does not name it
    article: str


class _LastLine(NamedTuple):
    text: str
    follows_citations: bool  # on earlier lines


def find_citations(text: str, country: str, *, is_whole: bool = False) -> list[Citation]:
    """Finds the distinct pairs that a text cites, in order of first appearance.

    Unless the text `is_whole`, the last item of a list is dropped if its line is unfinished and looks cut off.
    """
    acts = act_reader(country)
    normalised = acts.conventions.spelling.normalise(text)
    linked, last_line = _link_lines(acts, normalised)
    is_open_list = not normalised.rstrip(" ").endswith("\n") and any(item.act for item in linked[:-1])
    if last_line and not is_whole and is_open_list and _is_stump(acts, linked, last_line):
        linked.pop()
    found: dict[Citation, None] = {}
    expanded = 0
    for passage, act, _ in linked:
        for owner, first, last in _spans(acts.conventions, passage, act):
            numbers = [first, last] if first == last or expanded > MOST_EXPANDED else expand(first, last)
            expanded += len(numbers) - 2
            for number in dict.fromkeys(numbers):
                edition = _edition(acts.conventions, owner, number, normalised)
                found[Citation(edition, _article(acts.conventions, number, edition))] = None
    return list(found)


def find_acts(line: str, country: str) -> list[str]:
    """Gives the acts that a line lists without an article, as "zákon č. 634/1992 Sb." and "k.c., k.p.c." do."""
    reader = act_reader(country)
    conventions = reader.conventions
    found = []
    for piece in conventions.spelling.normalise(line[:LONGEST_LEAD]).replace("*", "").split(";"):
        # A registry writes an empty article as "§ z. č. 89/2012 Sb.".
        marker = conventions.marker.match(piece := piece.strip(' "'))
        start = marker.end() if marker else 0
        while mention := reader.read(piece, start := start + _gap(piece, start)):
            rest = piece[mention.end :].strip()
            ends_item = not rest.strip('."') or rest[0] in ",(:-"
            # Any sentence may begin with "Prawo".
            is_sentence = not mention.listed and not _DIGIT.search(mention.act) and piece.endswith(".")
            if not mention.act or not ends_item or is_sentence or mention.end <= start:
                break
            found.append(mention.act)
            start = mention.end
    return found


def _gap(text: str, start: int) -> int:
    return len(text) - start - len(text[start:].lstrip(" ,"))


def begins_with_citation(line: str, country: str) -> bool:
    """Tells whether an article or an act stands at the start of a line, after a short label at most."""
    reader = act_reader(country)
    start = reader.conventions.spelling.normalise(line[:NEARBY]).strip(' *"')
    lead, colon, rest = start.partition(":")
    starts = [start, rest.strip(' *"')] if colon and len(lead.split()) <= 3 else [start]
    for text in starts:
        token, mention = reader.conventions.token.match(text), reader.read(text, 0)
        is_provision = token and str(token.lastgroup).startswith(("article", "level"))
        if (is_provision and _DIGIT.search(text[:20])) or (mention and mention.listed):
            return True
    return False


def _edition(conventions: Conventions, act: str, number: Number, text: str) -> str:
    """Gives the present code where a former one's short name has an article that it never had."""
    successor = conventions.successors.get(act)
    if successor and number.base > successor["after"] and not has_number_of(act, text):
        return successor["act"]
    return act


def _link_lines(acts: ActReader, normalised: str) -> tuple[list[Linked], _LastLine | None]:
    """Gives every passage with its act, and the last line if the last passage is on it."""
    reader = LineReader(acts)
    has_paragraphs = bool(_BLANK_LINE.search(normalised.strip()))
    linked: list[Linked] = []
    seen: set[tuple[str, str]] = set()
    heading, heading_act, last_line = Line("", "", False), "", None
    for line in split_lines(normalised, acts.conventions):
        last_line = None
        if reader.steps_left <= 0:
            break
        # Gold strings joined by newlines have no layout, so among them a bare act never heads the next line.
        is_headed = (
            heading.emphasised or line.bullet != heading.bullet or (has_paragraphs and not line.bullet)
        )
        inherited = heading_act if is_headed else ""
        if (line.text, inherited) in seen:
            continue
        if items := reader.read(line.text, headed=bool(inherited and line.bullet)):
            seen.add((line.text, inherited))
            last_line = _LastLine(line.text, bool(linked))
            linked += [
                item._replace(act=inherited) if item.doubtful and inherited else item for item in items
            ]
        elif (act := reader.heading(line)) or (
            line.text and (line.emphasised or line.bullet == heading.bullet)
        ):
            heading, heading_act = line, act
    return linked, last_line


def _is_stump(acts: ActReader, linked: list[Linked], line: _LastLine) -> bool:
    conventions = acts.conventions
    passage, act, _ = linked[-1]
    tail = line.text[passage.end :].lstrip(" ,|(-")
    if len(tail) > 2 * NEARBY or _CLOSED.search(tail):
        return False
    if acts.names.is_unfinished(tail):
        return True
    if act in conventions.acts:
        return False
    if not act:
        ends_sentence = tail == "." or (tail.endswith(".") and len(tail) > SHORT_TAIL)
        return not ends_sentence and (line.follows_citations or len(line.text) > NEARBY)
    if tail.count('"') % 2 or conventions.begins_a_word(tail):
        return True
    if _CUT_YEAR.search(tail) or (conventions.kinds[0].gazetted and _SERIAL.search(tail)):
        return True
    if date := conventions.date.search(tail):
        before, after = tail[: date.start()], tail[date.end() :].lstrip(" ,-")
        if after and (acts.names.is_unfinished(after) or acts.names.is_unfinished(before + after)):
            return True
    # The beginning of an unlisted title that the text has already given whole.
    begun = act.removesuffix('"')
    return tail[-1:].isalpha() and any(item.act != act and item.act.startswith(begun) for item in linked)


def _spans(conventions: Conventions, passage: Passage, act: str) -> Iterator[tuple[str, Number, Number]]:
    """Yields each span with its act. A regulation is cited by points, so articles beside them are another act's."""
    by_points = bool(passage.points) and takes_other_marker(conventions, act)
    for first, last in passage.articles:
        yield "" if by_points else act, first, last
    for first, last in passage.points:
        # "п. 187.8" of a code with articles is part of article 187.
        if by_points or (act and first.decimals and not passage.articles):
            yield act, first, last


def takes_other_marker(conventions: Conventions, act: str) -> bool:
    return bool(conventions.takes_other_marker.match(conventions.spelling.normalise(act)))


def _article(conventions: Conventions, number: Number, act: str) -> str:
    base, letters, raised, decimals = number
    digits = str(base) if base or not letters else ""
    if not raised and not letters:
        # No code has an article 3851: it is 385¹ with its superscript flattened.
        while int(digits) > conventions.last_articles.get(act, base):
            digits, raised = digits[:-1], digits[-1] + raised
        if raised.startswith("0"):
            digits, raised = str(base), ""
    if decimals and takes_other_marker(conventions, act) and "point" in conventions.written:
        digits += decimals
    return digits + letters + (conventions.written["index"].format(raised) if raised else "")
