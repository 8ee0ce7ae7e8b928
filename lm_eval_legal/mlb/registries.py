"""What the pack knows of a country's registry: prompt wording, and the meaning of its labels."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from lm_eval_legal.files import read_yaml
from lm_eval_legal.text import fold

_FOLDER = Path(__file__).parent
COUNTRIES = tuple(sorted(path.stem for path in (_FOLDER / "countries").glob("*.yaml")))
EXTRACTION_TASK = "ne"


@dataclass(frozen=True)
class Cell:
    task: str
    country: str

    @classmethod
    def named(cls, name: str) -> "Cell":
        task, _, country = name.rpartition("_")
        return cls(task, country)

    def __str__(self) -> str:
        return f"{self.task}_{self.country}"


@dataclass(frozen=True)
class LabelMeaning:
    """`names` are spellings of one label, the native one first. `words` give it away in a text."""

    names: tuple[str, ...]
    english: str = ""
    harmonised: str = ""
    words: tuple[str, ...] = ()


@cache
def english() -> dict[str, Any]:
    return read_yaml(_FOLDER / "english.yaml")


@cache
def registry(country: str) -> dict[str, Any]:
    """Empty for a country that the pack has no file for."""
    return read_yaml(_FOLDER / "countries" / f"{country}.yaml") if country in COUNTRIES else {}


def wording(cell: Cell, in_english: bool) -> dict[str, Any]:
    native = registry(cell.country)
    return native if not in_english and cell.task in native.get("instructions", {}) else english()


def vocabulary(country: str, key: str) -> list[str]:
    """Replies mix the country's language with English."""
    return [*registry(country).get(key, []), *english()[key]]


def decoys(cell: Cell) -> list[str]:
    """Phrases that hold a label's word and name no label."""
    tables = (registry(cell.country), english())
    return [phrase for table in tables for phrase in table.get("decoys", {}).get(cell.task, [])]


def known_labels(cell: Cell) -> list[LabelMeaning]:
    return [
        LabelMeaning(
            tuple(entry["names"]),
            entry.get("english", ""),
            entry.get("class", ""),
            tuple(entry.get("words", ())),
        )
        for table in (registry(cell.country), english())
        for entry in table.get("labels", {}).get(cell.task, [])
    ]


def meanings(cell: Cell, labels: list[str]) -> dict[str, LabelMeaning]:
    """A label that the tables lack means only itself."""
    known = {fold(name): meaning for meaning in reversed(known_labels(cell)) for name in meaning.names}
    return {label: known.get(fold(label), LabelMeaning((label,))) for label in labels}
