"""Split a text into lines, with what their layout says: bullets, headings, wrapped sentences."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lm_eval_legal.mlb.citations.conventions import CHAIN, Conventions

FULL_LINE = 40  # characters; a shorter line was not broken for want of room
PROSE_LINES = 8  # a list of citations never has this many full lines without a digit

_BULLET = re.compile(r" *(?:[-+*•·▪◦>#|]+ *|\(?\d{1,3}(?:[.)](?!\d)| \|(?=.{0,200}\d)) *|[^\W\d]\) ){0,4}")
_DIGIT = re.compile(r"\d")
_MARKUP = re.compile(r"[*$\\]")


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
