"""Reads the file of `legal_prompt`: a user's own instruction and cue, for every task or in named sections."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lm_eval_legal.io.reading import read_yaml
from lm_eval_legal.messages import LegalError
from lm_eval_legal.text import digest

_KEYS = ("instruction", "cue")
_SHAPE = (
    "Give it `instruction:` or `cue:`, at the top or under the name of a task, a group or a language. "
    "Put a text in quotes, or below a `|`."
)

# An instruction, a cue or both.
Wording = dict[str, str]


@dataclass(frozen=True)
class PromptFile:
    path: Path
    for_all: Wording
    sections: dict[str, Wording]

    @classmethod
    def read(cls, path: Path) -> "PromptFile":
        content = read_yaml(path, as_text=True)
        if not content or not isinstance(content, dict):
            raise LegalError(f"{path} is no prompt file. {_SHAPE}")
        for_all = {
            key: value for key, value in content.items() if key in _KEYS or not isinstance(value, dict)
        }
        sections = {
            name: _wording(value, f"{path}, under {name},")
            for name, value in content.items()
            if name not in for_all
        }
        return cls(path, _wording(for_all, str(path)), sections)

    @property
    def mark(self) -> str:
        """A hash of the words, which a comment or another name for the file doesn't change."""
        return digest([self.for_all, self.sections], 6)


def _wording(given: dict[str, Any], where: str) -> Wording:
    for key, text in given.items():
        if key not in _KEYS:
            raise LegalError(f"{where} has the unknown key {key!r}. {_SHAPE}")
        if not isinstance(text, str) or (key == "instruction" and not text.strip()):
            raise LegalError(f"{where} has no text for `{key}`. {_SHAPE}")
    # A block below `|` ends in a line break that its writer doesn't see.
    return {key: text.rstrip() for key, text in given.items()}
