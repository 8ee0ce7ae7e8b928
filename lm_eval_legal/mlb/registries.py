"""What the pack knows of a country's registry: prompt wording, and the meaning of its labels."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from lm_eval_legal.io.reading import read_yaml
from lm_eval_legal.text import fold

_FOLDER = Path(__file__).parent
COUNTRIES = tuple(sorted(path.stem for path in (_FOLDER / "countries").glob("*.yaml")))


@dataclass(frozen=True)
class Cell:
    # The paper's code for what is asked, such as `ctc` for the court type.
    problem: str
    country: str
    # A decision has several labels, which are to be ranked.
    is_ranking: bool = False

    @classmethod
    def named(cls, name: str, is_ranking: bool = False) -> "Cell":
        problem, _, country = name.rpartition("_")
        return cls(problem, country, is_ranking)

    @property
    def has_one_label(self) -> bool:
        return not self.asks_for_norms and not self.is_ranking

    @property
    def asks_for_norms(self) -> bool:
        return self.problem == "ne"

    @property
    def asks_for_outcome(self) -> bool:
        return self.problem == "cop"

    @property
    def has_harmonised_classes(self) -> bool:
        return self.problem in ("ctc", "ccp")

    def __str__(self) -> str:
        return f"{self.problem}_{self.country}"


@dataclass(frozen=True)
class LabelMeaning:
    """What a label means. `names` are its spellings, the native one first, and `words` give it away."""

    names: tuple[str, ...]
    english: str = ""
    harmonised: str = ""
    words: tuple[str, ...] = ()
    # The registry uses several of the names for the same decisions, so they are offered and scored as one.
    is_one_class: bool = False
    # The label is also the ordinary word for any decision.
    is_general: bool = False


@cache
def english() -> dict[str, Any]:
    return read_yaml(_FOLDER / "english.yaml")


@cache
def registry(country: str) -> dict[str, Any]:
    """Reads a country's file. It is empty for a country that the pack has none for."""
    return read_yaml(_FOLDER / "countries" / f"{country}.yaml") if country in COUNTRIES else {}


def wording(cell: Cell, in_english: bool) -> dict[str, Any]:
    native = registry(cell.country)
    if not in_english and cell.problem in native.get("instructions", {}):
        return native
    return english() | {"instructions": english()["instructions"] | native.get("english_instructions", {})}


def languages(country: str) -> list[str]:
    """Gives the languages of a reply: the country's, if the pack knows it, and English."""
    return [registry(country)["language"], "en"] if country in COUNTRIES else ["en"]


def decoys(cell: Cell) -> list[str]:
    """Phrases that hold a label's word and name no label."""
    tables = (registry(cell.country), english())
    return [phrase for table in tables for phrase in table.get("decoys", {}).get(cell.problem, [])]


def known_labels(cell: Cell) -> list[LabelMeaning]:
    return [
        LabelMeaning(
            tuple(entry["names"]),
            entry.get("english", ""),
            entry.get("class", ""),
            tuple(entry.get("words", ())),
            is_one_class=entry.get("one_class", False),
            is_general=entry.get("general", False),
        )
        for table in (registry(cell.country), english())
        for entry in table.get("labels", {}).get(cell.problem, [])
    ]


def meanings(cell: Cell, labels: list[str]) -> dict[str, LabelMeaning]:
    """Looks up each label. One that the tables lack means only itself."""
    known = {fold(name): meaning for meaning in reversed(known_labels(cell)) for name in meaning.names}
    return {label: known.get(fold(label)) or _of_branches(label, known) for label in labels}


def _of_branches(label: str, known: dict[str, LabelMeaning]) -> LabelMeaning:
    """Gives the meaning of a Dutch label with a main branch, such as "Civiel recht; Arbeidsrecht"."""
    main, semicolon, branch = label.partition(";")
    if semicolon and (meaning := known.get(fold(branch))):
        return replace(meaning, names=(*meaning.names, label))
    return LabelMeaning((label,), harmonised=known[fold(main)].harmonised if fold(main) in known else "")


def one_class_each(cell: Cell, labels: list[str]) -> dict[str, str]:
    """Gives the label under which each is offered and scored. It is the label itself, unless several are one class."""
    by_label = meanings(cell, labels)
    return {
        label: min((other for other in labels if by_label[other] == meaning), key=fold)
        if meaning.is_one_class
        else label
        for label, meaning in by_label.items()
    }
