"""The EuroVoc label sets and their names."""

import html
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from lm_eval_legal.io.reading import read_json, require_file
from lm_eval_legal.messages import LegalError
from lm_eval_legal.multieurlex import source
from lm_eval_legal.text import squeeze


@dataclass(frozen=True)
class Level:
    concepts_key: str
    # Above nearly every document's gold count, and the same for all of them.
    labels_asked: int
    listed_in_prompt: bool = True
    # Its gold has a country's region and groups in place of the country.
    groups_countries: bool = False


LANGUAGES = tuple("en da de nl sv bg cs hr pl sk sl es fr it pt ro et fi hu lt lv el mt".split())  # noqa: SIM905
LEVELS = {
    "level_1": Level("level_1", 10),
    "level_2": Level("level_2", 15, groups_countries=True),
    "level_3": Level("level_3", 18, groups_countries=True),
    "all_levels": Level("original", 15, listed_in_prompt=False),
}


def label_names(level: str, language: str, data_dir: Path | None) -> dict[str, str]:
    """Maps ids to names, in the order of the EuroVoc file. English fills in where a language has none."""
    if data_dir:
        concepts_path = require_file(data_dir / "eurovoc" / source.CONCEPTS.name)
        names_path = require_file(data_dir / "eurovoc" / source.ALL_NAMES.name)
    else:
        concepts_path = source.label_file(source.CONCEPTS)
        names_path = source.label_file(source.ALL_NAMES if level == "all_levels" else source.TOP_LEVEL_NAMES)
    key = LEVELS[level].concepts_key
    concepts, descriptors = (_read(path, path.stat().st_ctime_ns) for path in (concepts_path, names_path))
    if not concepts.get(key):
        raise LegalError(f"{concepts_path} lists no ids under {key!r}. Use the authors' file.")
    names = {}
    for concept in map(str, concepts[key]):
        translations = descriptors.get(concept) or {}
        names[concept] = _clean(translations.get(language)) or _clean(translations.get("en"))
        if not names[concept]:
            raise LegalError(
                f"{names_path} has no name for concept {concept} of {level}. "
                "Use the authors' file that names all 7,390 concepts."
            )
    return names


def _clean(name: str | None) -> str:
    return squeeze(html.unescape(name or ""))


@lru_cache(maxsize=3)
def _read(path: Path, changed: int) -> dict[str, Any]:
    """Reads a label file once for all languages, and again when it has `changed`."""
    content = read_json(path)
    if not isinstance(content, dict):
        raise LegalError(f"{path} is not a JSON object. Use the authors' file.")
    return content
