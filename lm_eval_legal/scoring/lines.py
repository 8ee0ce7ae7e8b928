"""Sorts the lines of an answer into kinds. Every reader starts from these."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from lm_eval_legal.scoring.json_replies import Json, split_json
from lm_eval_legal.text import fold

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


class Kind(Enum):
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
    kind: Kind
    # The line as it was written, and without its list mark.
    written: str
    text: str
    # The shape of the mark, which the items of one list share: "0." for "12.".
    style: str = ""
    # None for a letter or a Roman numeral.
    number: int | None = None
    value: Any = None

    @property
    def indent(self) -> int:
        return len(self.written.expandtabs(4)) - len(self.written.expandtabs(4).lstrip())

    @property
    def is_item(self) -> bool:
        return self.kind in (Kind.NUMBERED, Kind.BULLET)


def sort_lines(answer: str, is_name: Callable[[str], object]) -> list[Line]:
    """`is_name` tells a label, which is never taken for a list mark or a heading."""
    lines: list[Line] = []
    for piece in split_json(answer):
        if isinstance(piece, Json):
            lines.append(Line(Kind.JSON, "", "", value=piece.value))
        else:
            lines += (sort_line(line, is_name) for line in _one_item_per_line(piece, is_name))
    return lines[:_MOST_LINES]


def sort_line(written: str, is_name: Callable[[str], object]) -> Line:
    text = written.strip()
    number, bullet = _NUMBER.match(text), _BULLET.match(text)
    # Some labels begin like a list mark: "II. Loméi Egyezmény", "e. sveikata".
    if number and (not is_name(text) or (not number["letters"] and is_name(text[number.end() :]))):
        style = re.sub(r"\d+|[①-⑳]", "0", "a" if number["letters"] else number["style"]).strip("*_ ")
        digits = int(number["digits"]) if number["digits"] else None
        line = Line(Kind.NUMBERED, written, text[number.end() :], style.replace("*", ""), digits)
    elif bullet:
        line = Line(Kind.BULLET, written, text[bullet.end() :], style="-")
    else:
        line = Line(Kind.TEXT, written, text)
    if not fold(line.text):
        # "Regulation 77:" is a heading, and "3." alone an empty place in a form.
        return replace(
            line, kind=Kind.HEADING if re.search(r"[^\W\d]{3}.*:$", text) else Kind.BLANK, text=text
        )
    is_heading = text.rstrip("*_ ").endswith((":", "：")) or text.startswith("#")
    if is_heading and line.kind is Kind.TEXT and not is_name(text):
        return replace(line, kind=Kind.HEADING)
    return line


def heads(item: str) -> list[tuple[str, str]]:
    """The item whole, then ever shorter starts of it, each with what would be its comment."""
    cuts = [match.start() for match in _COMMENT_START.finditer(item, 1, _LONGEST_NAME)][:8]
    whole = [(item, "")] if len(item) <= _LONGEST_NAME else []
    return whole + [(item[:cut], item[cut:]) for cut in reversed(cuts)]


def _one_item_per_line(text: str, is_name: Callable[[str], object]) -> Iterator[str]:
    """Table rows become bullets, and a numbered list on one line becomes several lines."""
    lines = text.splitlines()[:_MOST_LINES]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if _TABLE_RULE.match(line) or (_TABLE_RULE.match(following) and "|" in line):
            continue
        if line.lstrip().startswith("|"):
            cells = [cell.strip() for cell in line.split("|", 20) if fold(cell)]
            # The first column may count the rows.
            cells = cells[1:] if len(cells) > 1 and re.fullmatch(r"\W*\d{1,2}\W*", cells[0]) else cells
            yield "- " + " | ".join(cells)
            continue
        yield from _inline_items(line, is_name)


def _inline_items(line: str, is_name: Callable[[str], object]) -> list[str]:
    """The items of a numbered list that stands on one line, or else the line."""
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
