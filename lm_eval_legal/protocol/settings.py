"""The `legal_*` keys: those that declare a task in its YAML, and the settings that a user gives with `--metadata`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from lm_eval_legal.io.reading import read_yaml
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.documents import MAX_DOCUMENT_CHARS
from lm_eval_legal.protocol.prompt_file import PromptFile

PREFIX = "legal_"
DATA_VARIABLE = "LM_EVAL_LEGAL_DATA"
# Written by the pack. A config copied from a results file brings them back.
OUTPUT_KEYS = ("legal_signature", "legal_run")
EXAMPLE_CHARS = 2000

# Each type ends in the words that an error uses for it.
_Text = Annotated[str | None, "a text"]
_FromZero = Annotated[int, Meta(ge=0), "a whole number from 0"]
_Chars = Annotated[int, Meta(ge=1, le=MAX_DOCUMENT_CHARS)]
_CHARS = f"a whole number from 1 to {MAX_DOCUMENT_CHARS}"


class TaskSpec(Struct, frozen=True, omit_defaults=True):
    """What a task's YAML declares. The keys stand outside `metadata`, which a user's suite replaces whole."""

    name: str
    level: _Text = None
    language: _Text = None
    cell: _Text = None
    # The cell's decisions have several labels each, which are to be ranked.
    ranking: Annotated[bool, "true or false"] = False
    examples_from: _Text = None
    # Replaces the question at the start of the instruction.
    instruction: _Text = None
    # Score only this many documents, chosen by a hash of the id.
    keep: Annotated[Annotated[int, Meta(ge=1)] | None, "a whole number of documents, from 1"] = None
    # Which of the successive sets of that many, from 0.
    part: _FromZero = 0
    # Score only the gold answer's bits per byte, on short texts and within a small window.
    for_base_models: Annotated[bool, "true or false"] = False
    # Read the made-up documents inside the package.
    made_up: Annotated[bool, "true or false"] = False

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "TaskSpec":
        name, valid = config["task"], _keys(cls)[1:]
        declared = {key: value for key, value in config.items() if str(key).startswith(PREFIX)}
        if unknown := [key for key in declared if key not in valid]:
            raise LegalError(
                f"The YAML of {name} has the unknown key {unknown[0]}. Settings go under `metadata:`; "
                f"the keys beside it are {', '.join(valid)}."
            )
        return cls(name, **_typed(cls, declared, owner=f" of {name}"))


class Source(Struct, frozen=True):
    """One entry of the setting `legal_source`. What is left out is found as usual."""

    repo: str | None = None
    revision: str | None = None
    file: str | None = None
    pool_file: str | None = None
    id_column: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    # Keeps only the rows in which each of these columns has one of its values.
    where: dict[str, list[str]] = {}


class Settings(Struct, frozen=True, kw_only=True):
    data_dir: Path | None = None
    source: Mapping[str, Source] = {}
    split: Literal["test", "dev"] = "test"
    max_chars: Annotated[_Chars | None, _CHARS] = None
    example_chars: Annotated[_Chars, _CHARS] = EXAMPLE_CHARS
    example_seed: _FromZero = 0
    prompt: PromptFile | None = None
    prompt_lang: Literal["native", "en"] = "native"
    mask: Literal["none", "labels"] = "none"
    decoding: Literal["free", "constrained", "likelihood"] = "free"

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, Any]) -> "Settings":
        valid = _keys(cls)
        for key in metadata:
            if str(key).lower().replace("-", "_").startswith(PREFIX) and key not in (*valid, *OUTPUT_KEYS):
                beside = (
                    f" {key} is a key of a task's YAML, beside `metadata`." if key in _keys(TaskSpec) else ""
                )
                raise LegalError(f"Unknown setting {key}. The settings are {', '.join(valid)}.{beside}")
        given = {key: value for key, value in metadata.items() if key in valid}
        data_dir = _folder(given.pop("legal_data_dir", os.environ.get(DATA_VARIABLE) or None))
        source = _sources(given.pop("legal_source", {}))
        file = given.pop("legal_prompt", None)
        prompt = None if file is None else PromptFile.read(Path(str(file)).expanduser())
        # The harness reads `legal_mask=none` as None.
        given["legal_mask"] = given.get("legal_mask") or "none"
        return cls(data_dir=data_dir, source=source, prompt=prompt, **_typed(cls, given))


def is_own_key(key: object) -> bool:
    """Tells the pack's keys in a task's metadata from those that the harness copies there."""
    return key == "version" or str(key).startswith(PREFIX)


def _keys(kind: type[Struct]) -> list[str]:
    return [PREFIX + name for name in kind.__struct_fields__]


def _typed(kind: type[Struct], given: Mapping[str, Any], owner: str = "") -> dict[str, Any]:
    """Converts each value to the type of its field, and says what is wanted where one doesn't fit."""
    values = {}
    for field in msgspec.structs.fields(kind):
        if (key := PREFIX + field.name) in given:
            try:
                values[field.name] = msgspec.convert(given[key], field.type, strict=False)
            except msgspec.ValidationError:
                words = get_args(field.type)
                wanted = f"one of: {', '.join(words)}" if get_origin(field.type) is Literal else words[-1]
                raise LegalError(f"{key}{owner} cannot be {given[key]!r}. Use {wanted}.") from None
    return values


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
    """Reads the setting `legal_source`, which is a mapping or the name of a YAML file with one."""
    valid = Source.__struct_fields__
    if isinstance(value, str | Path) and Path(value).suffix.lower() in (".yaml", ".yml", ".json"):
        content = read_yaml(Path(value).expanduser(), as_text=True) or {}
        value = content.get("legal_source", content) if isinstance(content, dict) else content
    if not isinstance(value, dict) or not all(isinstance(place, dict) for place in value.values()):
        raise LegalError(
            'legal_source maps cells to places, as in {"ctc_pl": {"file": "pl/ctc.jsonl"}}, or names such a YAML file. '
            f"A place has the keys {', '.join(valid)}."
        )
    sources = {}
    for cell, place in value.items():
        if unknown := [key for key in place if key not in valid]:
            raise LegalError(
                f"legal_source for {cell} has the unknown key {unknown[0]}. Use {', '.join(valid)}."
            )
        texts = {key: str(text) for key, text in place.items() if key != "where" and text not in (None, "")}
        sources[cell.removeprefix("mlb_")] = Source(
            **texts, where=_row_filter(place.get("where") or {}, cell)
        )
    return sources


def _row_filter(given: Any, cell: str) -> dict[str, list[str]]:
    if not isinstance(given, dict) or any(isinstance(value, dict) for value in given.values()):
        raise LegalError(
            f"`where` of {cell} in legal_source maps columns to values, as in {{task: ctc, country: pl}}."
        )
    return {
        str(column): list(map(str, values if isinstance(values, list) else [values]))
        for column, values in given.items()
        if values not in (None, "")
    }
