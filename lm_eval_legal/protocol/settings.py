"""The `legal_*` settings that a user gives with `--metadata`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from lm_eval_legal.documents import MAX_DOCUMENT_CHARS
from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.hub import Source

PREFIX = "legal_"
DATA_VARIABLE = "LM_EVAL_LEGAL_DATA"
# Written by the pack. A config copied from a results file brings them back.
OUTPUT_KEYS = ("legal_signature", "legal_run")

_CHOICES = {
    "split": ("test", "dev"),
    "prompt_lang": ("native", "en"),
    "mask": ("none", "labels"),
    "decoding": ("free", "constrained"),
}


@dataclass(frozen=True)
class Settings:
    data_dir: Path | None = None
    split: str = "test"
    max_chars: int | None = None
    example_chars: int = 2000
    prompt_lang: str = "native"
    mask: str = "none"
    decoding: str = "free"
    source: Mapping[str, Source] = field(default_factory=dict)

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, Any]) -> "Settings":
        given = {"data_dir": os.environ[DATA_VARIABLE]} if os.environ.get(DATA_VARIABLE) else {}
        valid = [PREFIX + setting.name for setting in fields(cls)]
        for key, value in metadata.items():
            if key in valid:
                given[key.removeprefix(PREFIX)] = value
            elif str(key).lower().replace("-", "_").startswith(PREFIX) and key not in OUTPUT_KEYS:
                raise LegalError(f"Unknown setting {key}. The settings are {', '.join(valid)}.")
        return cls(**{name: _parse(name, value) for name, value in given.items()})


def is_own_key(key: object) -> bool:
    """Of a task's metadata."""
    return key == "version" or str(key).startswith(PREFIX)


def _parse(name: str, value: Any) -> Any:
    if name == "data_dir":
        return _folder(value)
    if name == "source":
        return _sources(value)
    if name in _CHOICES:
        # The harness reads `legal_mask=none` as None.
        if (choice := "none" if value is None else value) in _CHOICES[name]:
            return choice
        raise LegalError(f"{PREFIX}{name} cannot be {value!r}. Use one of: {', '.join(_CHOICES[name])}.")
    if str(value).isdecimal() and 0 < int(value) <= MAX_DOCUMENT_CHARS:
        return int(value)
    raise LegalError(
        f"{PREFIX}{name} cannot be {value!r}. Use a whole number from 1 to {MAX_DOCUMENT_CHARS}."
    )


def _folder(value: Any) -> Path | None:
    if value is None:
        return None
    folder = Path(str(value)).expanduser()
    if value == "" or not folder.is_dir():
        raise LegalError(
            f"legal_data_dir (or {DATA_VARIABLE}) is '{value}', which is not a folder. "
            "Correct it, or leave it unset to download the data."
        )
    return folder


def _sources(value: Any) -> dict[str, Source]:
    valid = [key.name for key in fields(Source)]
    if not isinstance(value, dict) or not all(isinstance(entry, dict) for entry in value.values()):
        raise LegalError(
            'legal_source maps cells to places, as in {"ctc_pl": {"file": "pl/ctc.jsonl"}}. '
            f"A place has the keys {', '.join(valid)}."
        )
    for cell, entry in value.items():
        if unknown := [key for key in entry if key not in valid]:
            raise LegalError(
                f"legal_source for {cell} has the unknown key {unknown[0]}. Use {', '.join(valid)}."
            )
    return {
        cell.removeprefix("mlb_"): Source(
            **{key: str(text) for key, text in entry.items() if text is not None}
        )
        for cell, entry in value.items()
    }
