"""Sorts the lines of an answer into kinds, and marks those copied from the prompt. Every reader starts from these."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import Any

from lm_eval_legal.scoring.json_replies import Json, split_json
from lm_eval_legal.text import fold, squeeze

_MOST_LINES = 500
_LONGEST_NAME = 400

_NUMBER = re.compile(
    r"""(?:[-*•+>]\s+)? [*_\#\s]{0,8}
        (?P<style>
            (?: [^\W\d]{1,12}\.?\ ?\#? (?=\d{1,3}[*_]{0,2}\ ?(?:[.:)]|[-–—]\ )) )?   # Rank 1:   No. 1.
            [(\[]? (?P<digits>\d{1,3}) (?!\d) (?:st|nd|rd|th|er|e|[ºª°])?
            (?: [*_]{0,2} \ ? (?: [.):\]、/] (?!\d) | [-–—]\ | =>? | →)+                # 1.  1)  1 :  1 -
              | \ufe0f? \u20e3                                                          # a keycap
              | [*_]{0,2} \s (?=[*_`"'„“«\[]{0,2}[^\W\d]) )                             # 1 trade
          | \(? (?P<letters> [IVX]{1,6} | [ivx]{1,6} | [^\W\d_] ) [.)] (?=[*_]{0,2}\s)  # IV.  b)
          | (?P<circled> [①-⑳] )
        ) [*_]{0,2} \s*
    """,
    re.VERBOSE,
)
_BULLET = re.compile(r"(?:[-*+>]|[–—]|->)\s+|(?![§„“”«‚‘])[^\w\s\x00-\x7f]\ufe0f?\s*")
_INLINE_NUMBER = re.compile(r"[\s,;](?=[*_]{0,2}\(?\d{1,2}\ ?[.):]\s)")
_TABLE_RULE = re.compile(r"\s*\|?[-:| ]*-\s*:?\s*\|[-:| ]*$")
_COMMENT_START = re.compile(
    r"\s[-–—=]+>?\s|[–—→]|[:(\[]|[.!?][*_]{0,2}\s|(?<=\w)\*\*\s|,?\s\d[\d.,]*\s?%?\s*$"
)
# A shorter stretch may be in the prompt by chance.
_ECHO_CHARS = 40
# A long line is a copy if its middle is one, whatever stands before or after it.
_LONG_LINE, _MIDDLE_CHARS = 300, 120


class LineKind(Enum):
    BLANK = auto()
    NUMBERED = auto()
    BULLET = auto()
    # It ends in a colon, or is a markdown heading.
    HEADING = auto()
    JSON = auto()
    # A copy of part of the prompt.
    ECHO = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Line:
    kind: LineKind
    # The line as it was written, and without its list mark.
    written: str
    text: str
    # The shape of the mark, which the items of one list share: "0." for "12.".
    style: str = ""
    # None for a letter or a Roman numeral.
    number: int | None = None
    value: Any = None

    @cached_property
    def squeezed(self) -> str:
        return squeeze(self.text)

    @cached_property
    def indent(self) -> int:
        return len(self.written.expandtabs(4)) - len(self.written.expandtabs(4).lstrip())

    @property
    def is_item(self) -> bool:
        return self.kind in (LineKind.NUMBERED, LineKind.BULLET)


def sort_lines(answer: str, is_name: Callable[[str], object]) -> list[Line]:
    """Sorts each line. `is_name` tells a label, which is never taken for a list mark or a heading."""
    lines: list[Line] = []
    for piece in split_json(answer):
        if isinstance(piece, Json):
            lines.append(Line(LineKind.JSON, "", "", value=piece.value))
        else:
            lines += (line for row in _without_tables(piece) for line in _sorted_row(row, is_name))
    return lines[:_MOST_LINES]


@lru_cache(maxsize=2**14)
def _sorted_row(row: str, is_name: Callable[[str], object]) -> list[Line]:
    """Sorts the items in one row of text. A task's replies repeat the same rows over and over."""
    return [sort_line(item, is_name) for item in _inline_items(row, is_name)]


def sort_line(written: str, is_name: Callable[[str], object]) -> Line:
    text = written.strip()
    number, bullet = _NUMBER.match(text), _BULLET.match(text)
    # Some labels begin like a list mark: "II. Loméi Egyezmény", "e. sveikata".
    if number and (not is_name(text) or (not number["letters"] and is_name(text[number.end() :]))):
        style = re.sub(r"\d+|[①-⑳]", "0", "a" if number["letters"] else number["style"]).strip("*_ ")
        digits = int(number["digits"]) if number["digits"] else None
        line = Line(LineKind.NUMBERED, written, text[number.end() :], style.replace("*", ""), digits)
    elif bullet:
        line = Line(LineKind.BULLET, written, text[bullet.end() :], style="-")
    else:
        line = Line(LineKind.TEXT, written, text)
    if not fold(line.text):
        # "Regulation 77:" is a heading, and "3." alone an empty place in a form.
        return replace(
            line, kind=LineKind.HEADING if re.search(r"[^\W\d]{3}.*:$", text) else LineKind.BLANK, text=text
        )
    is_heading = text.rstrip("*_ ").endswith((":", "：")) or text.startswith("#")
    if is_heading and line.kind is LineKind.TEXT and not is_name(text):
        return replace(line, kind=LineKind.HEADING)
    return line


def heads(item: str) -> list[tuple[str, str]]:
    """Gives the item whole, then ever shorter starts of it, each with what would be its comment."""
    cuts = [match.start() for match in _COMMENT_START.finditer(item, 1, _LONGEST_NAME)][:8]
    whole = [(item, "")] if len(item) <= _LONGEST_NAME else []
    return whole + [(item[:cut], item[cut:]) for cut in reversed(cuts)]


def _without_tables(text: str) -> Iterator[str]:
    """Yields the rows of a text, with those of a table turned into bullets."""
    lines = text.splitlines()[:_MOST_LINES]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if "|" in line and (_TABLE_RULE.match(line) or _TABLE_RULE.match(following)):
            continue
        if line.lstrip().startswith("|"):
            cells = [cell.strip() for cell in line.split("|", 20) if fold(cell)]
            # The first column may count the rows.
            cells = cells[1:] if len(cells) > 1 and re.fullmatch(r"\W*\d{1,2}\W*", cells[0]) else cells
            yield "- " + " | ".join(cells)
        else:
            yield line


def _inline_items(line: str, is_name: Callable[[str], object]) -> list[str]:
    """Gives the items of a numbered list that stands on one line, or else the line."""
    mark = _NUMBER.match(line.lstrip())
    start = len(line) - len(line.lstrip()) + mark.end() if mark else 0
    first, *pieces = _INLINE_NUMBER.split(line[start:], _MOST_LINES)
    items = [sort_line(piece, is_name) for piece in pieces]
    counts_up = any(
        all(item.number == n for n, item in enumerate(items, first_rank)) for first_rank in (1, 2)
    )
    if not items or not counts_up or not fold(first):
        return [line]
    # A lone number may be part of a date: "af 1. juli 2014".
    if len(items) == 1 and not any(is_name(head) for head, _ in heads(items[0].text)):
        return [line]
    return [line[:start] + first, *pieces]


class Echoes:
    """Marks copied lines. `could_answer` tells one that an answer may share with the document, like a label."""

    def __init__(self, instruction: str, could_answer: Callable[[str], object]) -> None:
        self._told = [
            squeeze(line).casefold() for line in instruction.splitlines() if len(line) >= _ECHO_CHARS
        ]
        self._could_answer = could_answer

    def mark(self, lines: Sequence[Line], document: str) -> list[Line]:
        copied: set[int] = set()
        if sum(len(line.written) for line in lines) >= min(_ECHO_CHARS, len(document) // 2):
            copied = self._from_document(lines, squeeze(document))
        return [
            replace(line, kind=LineKind.ECHO) if place in copied or self._is_from_instruction(line) else line
            for place, line in enumerate(lines)
        ]

    def _from_document(self, lines: Sequence[Line], document: str) -> set[int]:
        """Gives the places of lines that, alone or in a row, are a stretch of the document."""
        filled = [(place, line) for place, line in enumerate(lines) if line.written.strip()]
        copied: set[int] = set()
        start = 0
        while start < len(filled):
            stretch, end = filled[start][1].squeezed, start + 1
            if stretch not in document:
                middle = stretch[(len(stretch) - _MIDDLE_CHARS) // 2 :][:_MIDDLE_CHARS]
                if len(stretch) >= _LONG_LINE and middle in document:
                    copied.add(filled[start][0])
                start = end
                continue
            while end < len(filled) and (longer := _continued(stretch, filled[end][1], document)):
                stretch, end = longer, end + 1
            in_a_row = filled[start:end]
            is_long = len(stretch) >= _ECHO_CHARS or stretch == document
            if is_long and not all(self._could_answer(line.text) for _, line in in_a_row):
                copied.update(place for place, _ in in_a_row)
            start = end
        return copied

    def _is_from_instruction(self, line: Line) -> bool:
        text = line.squeezed.casefold()
        if len(text) < _ECHO_CHARS or self._could_answer(line.text):
            return False
        # A short answer may happen to be the first labels of the list.
        is_long = len(text) >= 2 * _ECHO_CHARS
        return any(
            text.rstrip(":.") == own.rstrip(":.") or (is_long and own.startswith(text)) for own in self._told
        )


def _continued(stretch: str, line: Line, document: str) -> str | None:
    """Gives the stretch with the line after it, if the document has that too. A reply may add list marks."""
    options = (f"{stretch} {squeeze(text)}" for text in (line.written, line.text))
    return next((longer for longer in options if longer in document), None)
