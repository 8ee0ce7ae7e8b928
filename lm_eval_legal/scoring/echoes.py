"""Marks the lines that a reply has copied from its prompt. They are never an answer."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from lm_eval_legal.scoring.lines import Kind, Line
from lm_eval_legal.text import squeeze

# A shorter stretch may be in the prompt by chance.
_ECHO_CHARS = 40
# A long line is a copy if its middle is one, whatever stands before or after it.
_LONG_LINE, _MIDDLE_CHARS = 300, 120


class Echoes:
    """`could_answer` tells a line that an answer may share with the document, such as a label or a citation."""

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
            replace(line, kind=Kind.ECHO) if place in copied or self._is_from_instruction(line) else line
            for place, line in enumerate(lines)
        ]

    def _from_document(self, lines: Sequence[Line], document: str) -> set[int]:
        """The places of lines that, alone or in a row, are a stretch of the document."""
        filled = [(place, line) for place, line in enumerate(lines) if line.written.strip()]
        copied: set[int] = set()
        start = 0
        while start < len(filled):
            stretch, end = squeeze(filled[start][1].text), start + 1
            if stretch not in document:
                middle = stretch[(len(stretch) - _MIDDLE_CHARS) // 2 :][:_MIDDLE_CHARS]
                if len(stretch) >= _LONG_LINE and middle in document:
                    copied.add(filled[start][0])
                start = end
                continue
            while end < len(filled) and (longer := _continued(stretch, filled[end][1], document)):
                stretch, end = longer, end + 1
            run = filled[start:end]
            is_long = len(stretch) >= _ECHO_CHARS or stretch == document
            if is_long and not all(self._could_answer(line.text) for _, line in run):
                copied.update(place for place, _ in run)
            start = end
        return copied

    def _is_from_instruction(self, line: Line) -> bool:
        text = squeeze(line.text).casefold()
        if len(text) < _ECHO_CHARS or self._could_answer(line.text):
            return False
        # A short answer may happen to be the first labels of the list.
        is_long = len(text) >= 2 * _ECHO_CHARS
        return any(
            text.rstrip(":.") == own.rstrip(":.") or (is_long and own.startswith(text)) for own in self._told
        )


def _continued(stretch: str, line: Line, document: str) -> str | None:
    """The stretch with the line after it, if the document has that too. A reply may add list marks."""
    options = (f"{stretch} {squeeze(text)}" for text in (line.written, line.text))
    return next((longer for longer in options if longer in document), None)
