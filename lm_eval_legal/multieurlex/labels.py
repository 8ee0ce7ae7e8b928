"""The EuroVoc label sets and their names."""

import html
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from lm_eval_legal.files import read_json, require_file
from lm_eval_legal.messages import LegalError
from lm_eval_legal.multieurlex import downloads
from lm_eval_legal.text import squeeze


@dataclass(frozen=True)
class Level:
    concepts_key: str
    # Above nearly every document's gold count, and the same for all of them.
    labels_asked: int
    listed_in_prompt: bool = True
    # Its gold has a country's region and groups in place of the country.
    groups_countries: bool = False


LEVELS = {
    "level_1": Level("level_1", 10),
    "level_2": Level("level_2", 15, groups_countries=True),
    "level_3": Level("level_3", 18, groups_countries=True),
    "all_levels": Level("original", 15, listed_in_prompt=False),
}


def label_names(level: str, language: str, data_dir: Path | None) -> dict[str, str]:
    """Id to name, in the order of the EuroVoc file. A concept with no name in the language goes by its English one."""
    if data_dir:
        concepts_path = require_file(data_dir / "eurovoc" / downloads.CONCEPTS.name)
        names_path = require_file(data_dir / "eurovoc" / downloads.ALL_NAMES.name)
    else:
        concepts_path = downloads.label_file(downloads.CONCEPTS)
        names_path = downloads.label_file(
            downloads.ALL_NAMES if level == "all_levels" else downloads.TOP_LEVEL_NAMES
        )
    key = LEVELS[level].concepts_key
    concepts, descriptors = _read(concepts_path), _read(names_path)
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


def _read(path: Path) -> dict[str, Any]:
    return _read_version(path, path.stat().st_ctime_ns)


@lru_cache(maxsize=3)
def _read_version(path: Path, changed: int) -> dict[str, Any]:
    content = read_json(path)
    if not isinstance(content, dict):
        raise LegalError(f"{path} is not a JSON object. Use the authors' file.")
    return content
