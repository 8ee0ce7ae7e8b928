"""Where Multi-Legal-Bench comes from, and how a cell is loaded from there or from where the user points."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple

from lm_eval_legal.io.columns import listing
from lm_eval_legal.io.reading import Row
from lm_eval_legal.io.repository import Repository
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.mlb import hub_layout
from lm_eval_legal.mlb.facts import holds_ruling
from lm_eval_legal.mlb.registries import Cell
from lm_eval_legal.mlb.rows import Columns, to_documents
from lm_eval_legal.protocol.documents import Document, Origin
from lm_eval_legal.protocol.settings import Source
from lm_eval_legal.protocol.task import Benchmark
from lm_eval_legal.text import fold, squeeze

BENCHMARK = Benchmark(
    name="Multi-Legal-Bench",
    source="overthelex/multi-legal-bench",
    revision=None,
    licence="unverified",
    citation="Ovcharov 2026, arXiv 2605.29738",
)
UKRAINIAN_REPOSITORY = "overthelex/ua-legal-bench"
# The paper gives every cell at least so many.
LEAST_ROWS = 500
_FILES_SHOWN = 40
# A shorter ruling, such as "Rejet", is a word that facts may have too.
_LEAST_RULING_CHARS = 20

Table = list[tuple[str, Row]]


class CellNotFoundError(LegalError):
    """The Hub's files don't show which rows are a cell's.

    `files` lists a repository, `samples` shows a table's columns, and `guess` begins an entry of `legal_source`.
    """

    def __init__(self, cell: Cell, fault: str, files: str = "", samples: str = "", **guess: Any) -> None:
        example = {"legal_source": {str(cell): {"file": "...", "text_column": "...", "label_column": "..."}}}
        way_out = (
            "`lm-eval-legal fetch mlb` prints a legal_source file to fill in. You can also point at the data with "
            f"--metadata '{json.dumps(example)}', or set legal_data_dir."
        )
        super().__init__(" ".join(filter(None, [fault, files, way_out])) + samples)
        self.cell, self.fault, self.files, self.guess = cell, fault + samples, files, guess


class _Found(NamedTuple):
    """The documents of one table."""

    file: str
    split: str
    rows: list[Document]
    # Those that the table's `split` column sets aside.
    examples: list[Document]


def load_from_hub(cell: Cell, given: Source | None) -> tuple[list[Document], list[Document], Origin]:
    source = given or Source()
    names = [source.repo] if source.repo else [BENCHMARK.source]
    if cell.country == "ua" and not source.repo:
        names.append(UKRAINIAN_REPOSITORY)
    searched = []
    for name in names:
        repository = Repository.resolve(name, source.revision)
        tables = _candidates(cell, source, repository)
        read = partial(_read, cell, source, repository)
        if found := _first_found(hub_layout.TEST_SPLITS, tables, read):
            separate = _first_found(hub_layout.POOL_SPLITS, tables, read)
            origin = _origin(cell, source, repository, found)
            return found.rows, separate.rows if separate else found.examples, origin
        searched.append(f"{name} has: {_listing(repository.files)}")
    raise CellNotFoundError(cell, f"Found no data for mlb_{cell}.", " ".join(searched))


def _origin(cell: Cell, source: Source, repository: Repository, found: _Found) -> Origin:
    split = "test" if found.split == "unnamed" else found.split
    origin = Origin(True, repository.name, repository.commit, found.file, split)
    if repository.name not in (BENCHMARK.source, UKRAINIAN_REPOSITORY):
        return unofficial(cell, origin, f"it is from {repository.name}")
    if source != Source(source.repo, source.revision):
        return unofficial(cell, origin, "legal_source has chosen its rows")
    if split != "test":
        return unofficial(cell, origin, f"{found.file} holds the {split} split, and not the test split")
    if len(found.rows) < LEAST_ROWS:
        return unofficial(
            cell,
            origin,
            f"{found.file} has {len(found.rows)} rows, and the paper's cells have {LEAST_ROWS} or more",
        )
    return origin


def unofficial(cell: Cell, origin: Origin, why: str) -> Origin:
    log.warning(f"mlb_{cell} runs as unofficial: {why}.")
    return replace(origin, official=False, why=why)


def _candidates(cell: Cell, source: Source, repository: Repository) -> dict[str, list[list[str]]]:
    tables = {}
    if not source.file:
        words = hub_layout.describe(repository.files, repository.configs())
        tables = hub_layout.candidates(cell, words, one_country=repository.name == UKRAINIAN_REPOSITORY)
    for split, pattern in (("test", source.file), ("pool", source.pool_file)):
        if pattern:
            tables[split] = [
                sorted(file for file in repository.files if file == pattern or fnmatchcase(file, pattern))
            ]
            if not tables[split][0]:
                raise CellNotFoundError(
                    cell,
                    f"legal_source names {pattern} for mlb_{cell}.",
                    f"{repository.name} has: {_listing(repository.files)}",
                )
    return tables


def _first_found(
    splits: Sequence[str],
    tables: dict[str, list[list[str]]],
    read: Callable[[str, list[list[str]]], _Found | None],
) -> _Found | None:
    """Takes each split that it tries out of `tables`, so that none serves as both test set and pool."""
    return next((found for split in splits if (found := read(split, tables.pop(split, [])))), None)


def _read(
    cell: Cell, source: Source, repository: Repository, split: str, candidates: list[list[str]]
) -> _Found | None:
    """Reads the one table among the candidates. The same rows in two formats are one table."""
    found, unusable = {}, []
    for shards in candidates:
        table = _filtered([row for file in shards for row in repository.rows(file)], cell, source, shards[0])
        columns = list(dict.fromkeys(column for _, row in table for column in row))
        if table and (source.file or not hub_layout.holds_model_output(columns)):
            try:
                chosen = _columns(cell, source, table, columns, shards, split)
            except CellNotFoundError as error:
                unusable.append(error)
                continue
            own_split, *parts = _by_split_column(_without_own_rulings(table, cell, chosen))
            rows, examples = (to_documents(part, cell, chosen, strict=False) for part in parts)
            found[f"{shards[0]} (columns {', '.join(columns)})"] = _Found(
                shards[0], split if own_split == "unnamed" else own_split, rows, examples
            )
    if unusable and not found:
        raise unusable[0]
    if len({frozenset((row.digest, row.gold) for row in one.rows) for one in found.values()}) > 1:
        raise CellNotFoundError(
            cell, f"Several files of {repository.name} could hold mlb_{cell}: {'; '.join(found)}."
        )
    return next(iter(found.values()), None)


def _filtered(table: Table, cell: Cell, source: Source, file: str) -> Table:
    for column, wanted in source.where.items():
        keys = set(map(fold, wanted))
        if not (kept := [(where, row) for where, row in table if fold(str(row.get(column))) in keys]):
            values = sorted({str(row[column])[:50] for _, row in table if column in row})[:_FILES_SHOWN]
            has = (
                f"That column has {', '.join(values)}."
                if values
                else f"It has:{listing(row for _, row in table[:20])}"
            )
            raise CellNotFoundError(
                cell, f"No row of {file} has {' or '.join(wanted)} as its {column}. {has}", file=file
            )
        table = kept
    return table


def _without_own_rulings(table: Table, cell: Cell, columns: Columns) -> Table:
    """Empties an outcome's text that repeats the row's column of rulings, and has no heading at which to cut it."""

    def cut(row: Row) -> Row:
        text = str(row.get(columns.text) or "")
        rulings = [ruling for ruling in hub_layout.rulings(row) if len(ruling) >= _LEAST_RULING_CHARS]
        if any(ruling in squeeze(text) for ruling in rulings) and not holds_ruling(text, cell.country):
            return row | {columns.text: ""}
        return row

    return [(where, cut(row)) for where, row in table] if cell.asks_for_outcome else table


def _by_split_column(table: Table) -> tuple[str, Table, Table]:
    """Gives the split that is most like a test split, its rows, and the rows that can serve as examples."""
    parts = defaultdict(list)
    for where, row in table:
        parts[hub_layout.split_of(fold(str(row.get("split", ""))))].append((where, row))
    chosen = next(split for split in (*hub_layout.TEST_SPLITS, "pool") if split in parts)
    return (
        chosen,
        parts.pop(chosen),
        next((parts[split] for split in hub_layout.POOL_SPLITS if split in parts), []),
    )


def _columns(
    cell: Cell, source: Source, table: Table, present: list[str], shards: list[str], split: str
) -> Columns:
    rows, file = [row for _, row in table], shards[0]
    numeric = [
        column
        for column in present
        if _is_number(next((row[column] for row in rows if row.get(column) is not None), ""))
    ]
    text = source.text_column or hub_layout.text_column(cell, present)
    label = source.label_column or hub_layout.label_column(
        cell, present, numeric, split in hub_layout.WHOLE_COUNTRY_SPLITS
    )
    identifier = source.id_column or hub_layout.id_column(present)
    guess: dict[str, Any] = {
        "file": file if len(shards) == 1 else f"{commonprefix(shards)}*{Path(file).suffix}",
        "text_column": text,
        "label_column": label,
    }
    if text not in present or label not in present or (identifier and identifier not in present):
        role = "text" if text not in present else "label" if label not in present else "id"
        fault = f"Cannot tell which column of {file} is the {role} of mlb_{cell}"
    elif not source.label_column and not cell.asks_for_norms and label in numeric:
        fault = f"The column {label!r} of {file} holds numbers, and a model cannot be asked for those"
    elif mixed := hub_layout.mixed_column(rows, known=[label, *source.where]):
        column, values = mixed
        fault = (
            f"{file} holds several cells, since its column {column} has {', '.join(values[:_FILES_SHOWN])}"
        )
        guess["where"] = {**source.where, column: None}
    else:
        return Columns(identifier, str(text), str(label))
    raise CellNotFoundError(
        cell, f"{fault}; its columns are {', '.join(present)}.", samples=listing(rows[:20]), **guess
    )


def _is_number(value: object) -> bool:
    return isinstance(value, int) or str(value).removeprefix("-").isdecimal()


def _listing(files: list[str]) -> str:
    tables = sorted(filter(hub_layout.is_table, files), key=lambda file: (file.count("/"), file))
    more = f" and {len(tables) - _FILES_SHOWN} more" if len(tables) > _FILES_SHOWN else ""
    return f"{', '.join(tables[:_FILES_SHOWN]) or 'no data files'}{more}."
