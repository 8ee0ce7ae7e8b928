"""What every kind of reply goes through first: reasoning, special tokens, run-on text, echoes, list marks."""

import re
from collections.abc import Callable

from lm_eval_legal.protocol.prompts import TEXT_END, TEXT_START
from lm_eval_legal.scoring.reasoning import split_reasoning
from lm_eval_legal.text import squeeze

# Far above any answer. What follows is not read, which bounds the time a runaway reply takes.
MAX_ANSWER_CHARS = 20_000

_SPECIAL_TOKEN = re.compile(
    r"<\|(?:open|close)\|>\w+<\|sep\|>"
    r"|<[|｜][^<>\n]{1,40}>|<\w{1,20}\|>|</?(?:s|pad|eos|bos|unk|answer|(?:start|end)_of_turn)>|\[/?INST\]"
)
_FENCE = re.compile(r"```(?:json|text|plaintext|markdown|python)?", re.IGNORECASE)
_MARKER = re.compile(
    r"[*_#\s]{0,8}\(?(\d{1,3})(?:[.):\]]|\s[-–]\s|\s(?=[^\W\d]))[*_]{0,2}\s*|[-*•–—+·]\s+|[a-z]\)\s+"
)
_COMMENT_START = re.compile(r"\s[-–—=]+>?\s|[–—]|[:(\[]|[.!?][*_]{0,2}\s")
_LONGEST_NAME = 400
_ECHO_CHARS = 40
_MOST_LINES = 500


def final_answer(reply: str) -> str:
    """Empty if the reply never finished its reasoning."""
    answer = split_reasoning(reply).answer[:MAX_ANSWER_CHARS]
    answer = answer.partition(TEXT_START)[0].partition(TEXT_END)[0]
    return _FENCE.sub("", _SPECIAL_TOKEN.sub("", answer)).strip("\n")


def first_lines(reply: str) -> list[str]:
    """The lines of a reply in which its answer begins, if it has no more than a lead-in before it."""
    return [line for line in final_answer(reply).splitlines() if line.strip()][:3]


class Echoes:
    """Recognises what a reply has copied from its prompt."""

    def __init__(self, instruction: str, is_name: Callable[[str], object]) -> None:
        self._told = [line.casefold() for line in instruction.splitlines() if len(line) >= _ECHO_CHARS]
        self._is_name = is_name

    def other_lines(self, answer: str, text: str) -> list[str]:
        """The answer's lines, less those from the instruction or from the document's `text`."""
        lines = answer.splitlines()[:_MOST_LINES]
        if len(answer) < _ECHO_CHARS:
            return lines
        text, start = squeeze(text), squeeze(answer)[: 2 * _ECHO_CHARS]
        opening = answer.strip().partition("\n")[0][:_LONGEST_NAME]
        is_long_name = len(opening) >= _ECHO_CHARS and self._is_name(opening)
        if len(start) == 2 * _ECHO_CHARS and start in text and not is_long_name:
            return []
        return [line for line in lines if not self._is_copied(squeeze(line), text)]

    def _is_copied(self, line: str, text: str) -> bool:
        if len(line) < _ECHO_CHARS:
            return False
        # A short answer may happen to be the first labels of the list.
        lower, is_long = line.casefold(), len(line) >= 2 * _ECHO_CHARS
        told = any(lower.startswith(own) or (is_long and own.startswith(lower)) for own in self._told)
        return (told or line in text) and not self._is_name(split_marker(line)[1])


def split_marker(line: str) -> tuple[int | None, str]:
    """A line's list number (0 for a bullet, None for neither) and the rest."""
    line = line.strip()
    marker = _MARKER.match(line)
    return (int(marker[1] or 0), line[marker.end() :]) if marker else (None, line)


def heads(item: str) -> list[tuple[str, str]]:
    """The item whole, then ever shorter starts of it, each with what would be its comment."""
    cuts = [match.start() for match in _COMMENT_START.finditer(item, 1, _LONGEST_NAME)][:8]
    whole = [(item, "")] if len(item) <= _LONGEST_NAME else []
    return whole + [(item[:cut], item[cut:]) for cut in reversed(cuts)]
