"""Recognises a cell's files and columns in a repository whose layout is not known in advance."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from lm_eval_legal.io.reading import Row
from lm_eval_legal.mlb.registries import COUNTRIES, Cell, registry
from lm_eval_legal.text import fold, squeeze

_FORMAT = re.compile(r"\.(parquet|jsonl|ndjson|json|csv)(\.gz)?$")
# train-00000-of-00002-1a2b, train-00000, train/0000
_SHARD = re.compile(r"[-_]\d{5}(-of-\d{5}(-[0-9a-f]+)?)?$|(?<=/)\d{4,5}$")
_PROBLEM_NAMES = {
    "ctc": r"ctc|(court|case) ?types?( classification)?",
    "jfc": r"jfc|(judge?ment|decision) ?(form|type)s?( classification)?",
    "cop": r"cop|(case ?)?outcomes?( prediction)?",
    "ne": r"ne|norms?( ?extraction)?",
    "ccp": r"ccp|(cause|case) ?categor(y|ies)( prediction| classification)?",
}
_ANY_PROBLEM = re.compile(rf"\b({'|'.join(_PROBLEM_NAMES.values())})\b")
_NOT_DATA = re.compile(
    r"\b(predictions?|preds?|results?|outputs?|responses?|generations?|completions?|runs?|prompts?|scores?"
    r"|metrics|stats|summary|metadata|manifest|infos?|labels|mappings?|xling|transfer|zs|fs|zero ?shot|\d ?shot)\b"
)
_SPLITS = {
    "pool": "pool|few ?shots?|shots|examples|held ?out",
    "test": "test|eval|evaluation",
    "dev": "dev|val|valid|validation",
    "train": "train",
    "core": "core",
    "full": "full",
}
# In order of preference. Data uploaded without a split is called `train`.
TEST_SPLITS = ("test", "unnamed", "dev", "train", "core", "full")
WHOLE_COUNTRY_SPLITS = ("core", "full")
POOL_SPLITS = ("pool", "dev", "train")
_MODEL_OUTPUT_COLUMNS = re.compile(
    r"^(pred|model\b|(raw )?(response|output|reply)|completion|generation|correct\b)"
)
_LABEL_COLUMNS = {
    "ctc": ("court_type", "case_type", "justice_kind_name", "justice_kind", "procedure_type"),
    "jfc": ("decision_type", "judgment_form", "judgement_form", "judgment_type"),
    "cop": ("outcome", "solution"),
    "ne": ("legal_bases", "cited_provisions", "norms", "citations"),
    "ccp": ("cause_category", "category", "categories", "subject_area", "subject_areas", "theme", "themes"),
}
# Elsewhere it would be the country.
_FRENCH_COURT_COLUMN = "jurisdiction"
# A table that has several values in one of these holds several cells.
_CELL_COLUMNS = (
    "task",
    "task_name",
    "subset",
    "config",
    "country",
    "country_code",
    "jurisdiction",
    "language",
    "lang",
)
_RULING_COLUMNS = {"dispositive", "ruling", "dispositif"}
_ID_COLUMNS = ("id", "doc_id", "document_id", "decision_id", "case_id", "ecli")


def is_table(path: str) -> bool:
    return bool(_FORMAT.search(path))


def describe(files: Iterable[str], configs: list[dict[str, Any]]) -> dict[str, str]:
    """Gives the words that describe each table: its path, and the card's config and split for it."""
    words = {path: fold(_FORMAT.sub("", path)) for path in files if is_table(path)}
    for config in configs:
        declared = config.get("data_files") or f"{config.get('data_dir', '')}/*"
        if isinstance(declared, dict):
            declared = [{"split": split, "path": path} for split, path in declared.items()]
        for entry in declared if isinstance(declared, list) else [declared]:
            split, patterns = (entry["split"], entry["path"]) if isinstance(entry, dict) else ("", entry)
            for pattern in patterns if isinstance(patterns, list) else [patterns]:
                for path in words:
                    if fnmatchcase(path, pattern):
                        words[path] += " " + fold(f"{config.get('config_name', '')} {split}")
    return words


def candidates(cell: Cell, words: dict[str, str], one_country: bool) -> dict[str, list[list[str]]]:
    """Gives the tables that could hold the cell, by split; each table is a list of shards.

    They name its task and country. If none does, a country's `core` or `full` table may have a column for the task.
    """
    problem = re.compile(rf"\b({_PROBLEM_NAMES.get(cell.problem, re.escape(fold(cell.problem)))})\b")
    by_split: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path, description in sorted(words.items()):
        # Two problems have names that end in "prediction".
        rest = problem.sub("", description)
        countries = _countries(rest, cell)
        in_country = countries == {cell.country} or (one_country and not countries)
        is_whole_country = split_of(rest) in WHOLE_COUNTRY_SPLITS and not _ANY_PROBLEM.search(description)
        if (rest != description or is_whole_country) and in_country and not _NOT_DATA.search(rest):
            table = _SHARD.sub("", _FORMAT.sub("", path)) + path.rpartition(".")[2]
            by_split[split_of(rest)][table].append(path)
    return {split: list(tables.values()) for split, tables in by_split.items()}


def split_of(words: str) -> str:
    return next((split for split, names in _SPLITS.items() if re.search(rf"\b({names})\b", words)), "unnamed")


def _countries(words: str, cell: Cell) -> set[str]:
    present = set(words.split())
    return {
        country
        for country in {*COUNTRIES, cell.country}
        if present & {country, *registry(country).get("names", ())}
    }


def holds_model_output(columns: Iterable[str]) -> bool:
    return any(_MODEL_OUTPUT_COLUMNS.search(fold(column)) for column in columns)


def text_column(cell: Cell, columns: Collection[str]) -> str | None:
    if not cell.asks_for_outcome:
        return _first(("text", "full_text", "facts"), columns)
    # An outcome task must never read the ruling. Beside a ruling column, `text` is likely the whole decision.
    return _first(("facts", "facts_text") + (() if _RULING_COLUMNS & set(columns) else ("text",)), columns)


def label_column(
    cell: Cell, columns: Collection[str], numeric: Collection[str], is_whole_country: bool
) -> str | None:
    """Gives the one column that can be the label. A table for all of a country's tasks must name the task in it."""
    specific = [name for name in _LABEL_COLUMNS.get(cell.problem, ()) if name in columns]
    specific = [name for name in specific if name not in numeric] or specific
    if not specific and (cell.problem, cell.country) == ("ctc", "fr") and _FRENCH_COURT_COLUMN in columns:
        specific = [_FRENCH_COURT_COLUMN]
    generic = (
        None
        if is_whole_country
        else _first(("label", "labels", "gold", "gold_label", "ground_truth"), columns)
    )
    return generic or (specific[0] if len(specific) == 1 else None)


def mixed_column(rows: Sequence[Row], known: Collection[str | None]) -> tuple[str, list[str]] | None:
    """Finds a column by which a table holds several tasks or countries, and gives its values."""
    for column in _CELL_COLUMNS:
        values = sorted({str(row[column]) for row in rows if row.get(column)})
        # Only a value that names a country tells this column from one of courts.
        is_of_cells = column != _FRENCH_COURT_COLUMN or any(
            fold(value) in _country_words() for value in values
        )
        if len(values) > 1 and is_of_cells and column not in known:
            return column, values
    return None


def _country_words() -> set[str]:
    return {word for country in COUNTRIES for word in (country, *registry(country).get("names", ()))}


def rulings(row: Row) -> list[str]:
    """Gives what a row's own columns say its ruling is."""
    return [ruling for column in _RULING_COLUMNS if (ruling := squeeze(str(row.get(column) or "")))]


def id_column(columns: Collection[str]) -> str | None:
    return _first(_ID_COLUMNS, columns)


def _first(names: Iterable[str], columns: Collection[str]) -> str | None:
    return next((name for name in names if name in columns), None)
