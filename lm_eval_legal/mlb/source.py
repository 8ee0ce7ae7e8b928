"""Where Multi-Legal-Bench comes from, and how a cell is loaded from there or from where the user points."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple

from lm_eval_legal.io.reading import Row
from lm_eval_legal.io.repository import Repository
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.mlb import hub_layout
from lm_eval_legal.mlb.registries import Cell
from lm_eval_legal.mlb.rows import Columns, to_documents
from lm_eval_legal.protocol.documents import Document, Origin
from lm_eval_legal.protocol.settings import Source
from lm_eval_legal.protocol.task import Benchmark
from lm_eval_legal.text import fold

BENCHMARK = Benchmark(
    name="Multi-Legal-Bench",
    source="overthelex/multi-legal-bench",
    revision=None,
    licence="unverified",
    citation="Ovcharov 2026, arXiv 2605.29738",
)
UKRAINIAN_REPOSITORY = "overthelex/ua-legal-bench"
_FILES_SHOWN = 40

Table = list[tuple[str, Row]]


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
    raise LegalError(f"Found no data for mlb_{cell}. {' '.join(searched)} {_way_out(cell)}")


def _origin(cell: Cell, source: Source, repository: Repository, found: _Found) -> Origin:
    as_published = source == Source(source.repo, source.revision)
    is_benchmark = as_published and repository.name in (BENCHMARK.source, UKRAINIAN_REPOSITORY)
    split = "test" if found.split == "unnamed" else found.split
    if is_benchmark and split != "test":
        log.warning(
            f"mlb_{cell} is unofficial: {found.file} holds the {split} split, and not the test split."
        )
    return Origin(is_benchmark and split == "test", repository.name, repository.commit, found.file, split)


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
                raise LegalError(
                    f"legal_source names {pattern} for mlb_{cell}, but {repository.name} has only: "
                    f"{_listing(repository.files)}"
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
        table = [row for file in shards for row in repository.rows(file)]
        columns = list(dict.fromkeys(column for _, row in table for column in row))
        if table and (source.file or not hub_layout.holds_model_output(columns)):
            try:
                chosen = _columns(cell, source, table, columns, shards[0])
            except LegalError as error:
                unusable.append(error)
                continue
            own_split, *parts = _by_split_column(table)
            rows, examples = (to_documents(part, cell, chosen, strict=False) for part in parts)
            found[f"{shards[0]} (columns {', '.join(columns)})"] = _Found(
                shards[0], split if own_split == "unnamed" else own_split, rows, examples
            )
    if unusable and not found:
        raise unusable[0]
    if len({frozenset((row.digest, row.gold) for row in one.rows) for one in found.values()}) > 1:
        raise LegalError(
            f"Several files of {repository.name} could hold mlb_{cell}: {'; '.join(found)}. {_way_out(cell)}"
        )
    return next(iter(found.values()), None)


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


def _columns(cell: Cell, source: Source, table: Table, present: list[str], file: str) -> Columns:
    text = source.text_column or hub_layout.text_column(cell, present)
    label = source.label_column or hub_layout.label_column(cell, present)
    identifier = source.id_column or hub_layout.id_column(present)
    if text not in present or label not in present or (identifier and identifier not in present):
        role = "text" if text not in present else "label" if label not in present else "id"
        fault = f"Cannot tell which column of {file} is the {role} of mlb_{cell}"
    elif not source.label_column and not cell.asks_for_norms and _is_number(table[0][1].get(label)):
        fault = f"The column {label!r} of {file} holds numbers, and a model cannot be asked for those"
    else:
        return Columns(identifier, text, label)
    raise LegalError(f"{fault}; its columns are {', '.join(present)}. {_way_out(cell)}")


def _is_number(value: object) -> bool:
    return isinstance(value, int) or str(value).removeprefix("-").isdecimal()


def _listing(files: list[str]) -> str:
    tables = sorted(filter(hub_layout.is_table, files), key=lambda file: (file.count("/"), file))
    more = f" and {len(tables) - _FILES_SHOWN} more" if len(tables) > _FILES_SHOWN else ""
    return f"{', '.join(tables[:_FILES_SHOWN]) or 'no data files'}{more}."


def _way_out(cell: Cell) -> str:
    example = {"legal_source": {str(cell): {"file": "...", "text_column": "...", "label_column": "..."}}}
    return f"Point at the data with --metadata '{json.dumps(example)}', or set legal_data_dir."
