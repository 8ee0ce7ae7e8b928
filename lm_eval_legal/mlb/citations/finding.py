"""Find the citations of a whole text: lines under their headings, less the stump of a cut-off list."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lm_eval_legal.mlb.citations.acts import ActReader, act_reader
from lm_eval_legal.mlb.citations.conventions import Conventions
from lm_eval_legal.mlb.citations.layout import Line, split_lines
from lm_eval_legal.mlb.citations.linking import NEARBY, Linked, LineReader
from lm_eval_legal.mlb.citations.provisions import Number, Run, expand

MOST_EXPANDED = 20_000  # articles in one text, after which a range gives only its ends

_CUT_NUMBER = re.compile(r"\d/\d{0,3}$|(?:№|\bnr|\bc\.) ?[\d-]*$")
_BLANK_LINE = re.compile(r"\S *+\n *+\n")


class Citation(NamedTuple):
    act: str  # "" where the text does not name it
    article: str


def find_citations(text: str, country: str) -> list[Citation]:
    """The distinct pairs that a text cites, in order of first appearance.

    A text that ends with a newline is whole. In any other, the last item of a list is dropped if it looks
    cut off.
    """
    acts = act_reader(country)
    normalised = acts.conventions.spelling.normalise(text)
    linked, last_line, on_last_line = _link_lines(acts, normalised)
    if on_last_line and not normalised.rstrip(" ").endswith("\n"):
        has_lines_before = len(linked) > on_last_line
        if any(item.act for item in linked[:-1]) and _is_stump(acts, linked, last_line, has_lines_before):
            linked.pop()
    found: dict[Citation, None] = {}
    expanded = 0
    for run, act, _ in linked:
        for owner, first, last in _spans(acts.conventions, run, act):
            numbers = [first, last] if first == last or expanded > MOST_EXPANDED else expand(first, last)
            expanded += len(numbers) - 2
            for number in dict.fromkeys(numbers):
                found[Citation(owner, _article(acts.conventions, number, owner))] = None
    return list(found)


def _link_lines(acts: ActReader, normalised: str) -> tuple[list[Linked], str, int]:
    """Every run with its act; then the last line, and how many of the runs are on it."""
    reader = LineReader(acts)
    # Gold strings joined by newlines have no blank lines, so there a plain act never heads the next line.
    has_paragraphs = bool(_BLANK_LINE.search(normalised.strip()))
    read: dict[str, list[Linked]] = {}
    linked: list[Linked] = []
    items: list[Linked] = []
    line = Line("", "", False)
    heading: Line | None = None
    heading_acts: dict[str, str] = {}
    for line in split_lines(normalised, acts.conventions):
        if line.text not in read:
            if reader.steps_left <= 0:
                return linked, "", 0
            read[line.text] = reader.read(line.text)
        elif not heading and read[line.text]:
            items = []  # a repeat adds nothing
            continue
        items = read[line.text]
        if not items and (line.emphasised or not heading or line.bullet == heading.bullet):
            heading = line if line.text else heading
        elif heading and (heading.emphasised or line.bullet != heading.bullet or has_paragraphs):
            if any(item.doubtful for item in items):
                if heading.text not in heading_acts:
                    heading_acts[heading.text] = reader.heading(heading.text)
                act = heading_acts[heading.text]
                items = [item._replace(act=act) if item.doubtful and act else item for item in items]
            if heading.bullet.strip(" #*") and line.bullet == heading.bullet:
                heading, items = None, read[line.text]  # the next item of the heading's own list
        reader.steps_left -= sum(len(item.run.articles) + len(item.run.points) for item in items) // 4
        if reader.steps_left > -NEARBY or items is read[line.text]:
            linked += items
        if reader.steps_left <= 0:
            return linked, "", 0
    return linked, line.text, len(items)


def _is_stump(acts: ActReader, linked: list[Linked], line: str, has_lines_before: bool) -> bool:
    run, act, _ = linked[-1]
    tail = line[run.end :].lstrip(" ,|(-")
    if len(tail) > 2 * NEARBY or tail.endswith((")", "|", ";")):
        return False
    if acts.names.is_unfinished(tail) or tail.count('"') % 2:
        return True
    if act in acts.conventions.acts:
        return False
    if _CUT_NUMBER.search(tail) and not act.endswith(tuple(f"{series}" for series in _series(tail))):
        return True
    # The beginning of an unlisted title that the text has already given whole.
    begun = act.removesuffix('"')
    if act.endswith('"') and any(item.act != act and item.act.startswith(begun) for item in linked):
        return not tail.endswith(('"', "."))
    if act:
        return False
    return (has_lines_before or len(line) > NEARBY) and not (tail.endswith(".") and len(tail) not in range(2, 12))


def _series(tail: str) -> list[str]:
    """The act number that ends the text, unless it is visibly incomplete."""
    return re.findall(r"(?<=[ №])\d+$", tail)


def _spans(conventions: Conventions, run: Run, act: str) -> Iterator[tuple[str, Number, Number]]:
    """A regulation is cited by its points, and the articles in the same run are then of another act."""
    by_points = bool(run.points) and takes_other_marker(conventions, act)
    for first, last in run.articles:
        yield "" if by_points else act, first, last
    for first, last in run.points:
        # "п. 187.8" of a code with articles is part of article 187.
        if by_points or (act and first.decimals and not run.articles):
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
