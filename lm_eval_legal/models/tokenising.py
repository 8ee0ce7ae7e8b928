"""Tokenises the prompts of a task without tokenising their shared text again for each."""

from collections.abc import Callable, Sequence
from os.path import commonprefix

_OVERLAP_CHARS = 400
# Tokens at the start of a fragment may differ from those of the whole text. By this many, they agree.
_SETTLED, _CHECKED = 16, 24


class PromptTokenizer:
    """Gives exactly `encode(prompt)`: the shared tokens, joined to the rest inside a checked overlap."""

    def __init__(self, encode: Callable[[str], list[int]], prompts: Sequence[str]) -> None:
        self._encode = encode
        self._start = len(commonprefix(list(prompts))) - _OVERLAP_CHARS
        self.head: list[int] = []
        self._overlap: list[int] = []
        if self._start > 0 and len(prompts) > 2:
            whole, fragment = encode(prompts[0]), encode(prompts[0][self._start :])
            tail = fragment[_SETTLED:]
            if len(fragment) > _CHECKED and whole[-len(tail) :] == tail:
                self.head, self._overlap = whole[: -len(tail)], fragment[:_CHECKED]

    def __call__(self, prompt: str) -> list[int]:
        if self._overlap:
            fragment = self._encode(prompt[self._start :])
            if fragment[:_CHECKED] == self._overlap:
                return self.head + fragment[_SETTLED:]
        return self._encode(prompt)
