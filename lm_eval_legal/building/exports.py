"""Streams the rows of an export: CSV, JSONL, Parquet, or a dataset on the Hub."""

import gzip
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lm_eval_legal.building.csv_rows import csv_rows
from lm_eval_legal.files import Row, json_lines
from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.repository import Repository
from lm_eval_legal.mlb.tables import class_names, with_class_names
from lm_eval_legal.text import fold

_CSV, _JSONL, _PARQUET = (".csv", ".tsv", ".txt"), (".jsonl", ".ndjson", ".json"), (".parquet", ".pq")
_HUB_NAME = re.compile(r"(?:hf://(?:datasets/)?)?([\w.-]+/[\w.-]+)")
_key = lru_cache(maxsize=4096)(fold)


@dataclass(frozen=True)
class Export:
    """`columns` maps a role to a column's name. Those of the roles in `optional` need not exist."""

    source: str
    columns: Mapping[str, str]
    optional: frozenset[str]
    encoding: str = "utf-8-sig"
    config: str | None = None
    split: str = "train"
    revision: str | None = None

    def rows(self) -> Iterator[tuple[str, Row]]:
        """Each row by role. Column names match whatever their case and spacing."""
        unseen = {role for role in self.columns if role not in self.optional}
        names: dict[str, None] = {}
        for number, (where, row) in enumerate(self._raw_rows()):
            by_key = {_key(str(name)): value for name, value in row.items()}
            if unseen:
                names |= dict.fromkeys(row)
                unseen = {role for role in unseen if _key(self.columns[role]) not in by_key}
                if unseen and number >= 10_000:
                    break
            yield where, {role: row.get(name, by_key.get(_key(name))) for role, name in self.columns.items()}
        if unseen and not names:
            raise LegalError(f"{self.source} has no rows.")
        if unseen:
            role = min(unseen)
            raise LegalError(
                f"{self.source} has no column {self.columns[role]!r}; it has {', '.join(names)}. "
                f"Name one with --{role}-column."
            )

    @cached_property
    def repository(self) -> Repository | None:
        """Resolved once, so that both passes read the same revision."""
        path, named = Path(self.source), _HUB_NAME.fullmatch(self.source)
        if path.is_file():
            return None
        if path.exists() or not named or path.suffix.lower() in (*_CSV, *_JSONL, *_PARQUET, ".gz", ".xlsx"):
            raise LegalError(
                f"{self.source} is not a file. Give a CSV, JSONL or Parquet file, or owner/name on the Hub."
            )
        return Repository.resolve(named[1], self.revision)

    def _raw_rows(self) -> Iterator[tuple[str, Row]]:
        if self.repository:
            yield from self._hub_rows(self.repository)
            return
        path = Path(self.source)
        kind = Path(path.name.lower().removesuffix(".gz")).suffix
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        try:
            if kind in _PARQUET:
                yield from self._parquet_rows(path)
            elif kind in _JSONL:
                with opener(path, "rb") as stream:
                    yield from json_lines(stream, path)
            elif kind in _CSV:
                with opener(path, "rt", encoding=self.encoding, newline="") as text:
                    yield from csv_rows(text, self.source, self.columns)
            else:
                raise LegalError(
                    f"Cannot read {kind or 'such'} files. Save {path.name} as CSV, JSONL or Parquet."
                )
        except UnicodeError:
            raise LegalError(
                f"{path} is not in the encoding {self.encoding.removesuffix('-sig')}. Save it as UTF-8, or name "
                "its encoding, as in --encoding cp1250 or --encoding utf-16."
            ) from None
        except (OSError, EOFError, LookupError, pa.ArrowException) as error:
            raise LegalError(f"Cannot read {path}: {error}") from None

    def _parquet_rows(self, path: Path) -> Iterator[tuple[str, Row]]:
        with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            batches = (batch.to_pylist() for batch in file.iter_batches(256, use_threads=False))
            yield from self._numbered(
                with_class_names(chain.from_iterable(batches), class_names(file.schema_arrow))
            )

    def _hub_rows(self, repository: Repository) -> Iterator[tuple[str, Row]]:
        import datasets

        try:
            rows = datasets.load_dataset(
                repository.name, self.config, split=self.split, revision=repository.commit, streaming=True
            )
            names = class_names(rows.features.arrow_schema) if rows.features else {}
            yield from self._numbered(with_class_names(rows, names))
        except Exception as error:  # `datasets` passes on the errors of many libraries.
            raise LegalError(f"Cannot stream {repository.name}: {error} See --config and --split.") from None

    def _numbered(self, rows: Iterable[Row]) -> Iterator[tuple[str, Row]]:
        return ((f"{self.source}, row {number}", row) for number, row in enumerate(rows, start=1))
