"""Streams the rows of an export: a file, a folder or pattern of files, or a dataset on the Hub."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from glob import glob
from pathlib import Path

from lm_eval_legal.io.columns import ABSENT, listing, value_of
from lm_eval_legal.io.reading import Row
from lm_eval_legal.io.repository import Repository
from lm_eval_legal.io.tables import TABLE_SUFFIXES, Rows, numbered_rows, read_table, suffix_of
from lm_eval_legal.messages import LegalError
from lm_eval_legal.text import printable

_HUB_NAME = re.compile(r"(?:hf://(?:datasets/)?)?([\w.-]+/[\w.-]+)")
# A column that so many rows lack is taken to be missing. The first few show which there are.
_SEARCHED_ROWS, _LISTED_ROWS = 10_000, 20


@dataclass(frozen=True)
class Export:
    """A registry's export. `columns` maps a role to a column's name; the `optional` roles need none."""

    source: str
    columns: Mapping[str, str]
    optional: frozenset[str]
    encoding: str = "utf-8-sig"
    config: str | None = None
    split: str = "train"
    revision: str | None = None

    def rows(self) -> Rows:
        """Yields each row by role."""
        unseen = {role for role in self.columns if role not in self.optional}
        first_rows: list[Row] = []
        for number, (where, row) in enumerate(self._raw_rows()):
            values = {role: value_of(row, name) for role, name in self.columns.items()}
            if unseen:
                if number < _LISTED_ROWS:
                    first_rows.append(row)
                unseen = {role for role in unseen if values[role] is ABSENT}
                if unseen and number >= _SEARCHED_ROWS:
                    break
            yield where, {role: None if value is ABSENT else value for role, value in values.items()}
        if unseen and not first_rows:
            raise LegalError(f"{self.source} has no rows.")
        if unseen:
            roles = [role for role in self.columns if role in unseen]
            options = " and ".join(f"--{role}-column" for role in roles)
            names = dict.fromkeys(str(name) for row in first_rows for name in row if "." not in str(name))
            raise LegalError(
                f"{self.source} has no column {' or '.join(repr(self.columns[role]) for role in roles)}; it has "
                f"{printable(', '.join(names)):.1000}. Name one with {options}:" + listing(first_rows)
            )

    @cached_property
    def files(self) -> list[Path]:
        """The files that the source names. In a folder, hidden files and those of other formats are passed over."""
        path = Path(self.source)
        if path.is_file():
            return [path]
        if path.is_dir():
            names = (str(path / name) for name in glob("**", root_dir=path, recursive=True))  # noqa: PTH207
            tables = [
                name for name in names if suffix_of(name) in TABLE_SUFFIXES and not name.endswith(".txt")
            ]
        else:
            tables = glob(self.source, recursive=True)  # noqa: PTH207
        return sorted(file for file in map(Path, tables) if file.is_file())

    @cached_property
    def repository(self) -> Repository | None:
        """The dataset on the Hub, if it is one. It is resolved once, so that both passes read one revision."""
        if self.files:
            return None
        named = _HUB_NAME.fullmatch(self.source)
        if Path(self.source).exists() or not named or suffix_of(self.source) in TABLE_SUFFIXES:
            raise LegalError(
                f"Found no file to read at {self.source}. Give a CSV, JSON, JSONL, Parquet, XML or Excel file, "
                "a folder or pattern of such files, or owner/name on the Hub."
            )
        return Repository.resolve(named[1], self.revision)

    def _raw_rows(self) -> Rows:
        if not (repository := self.repository):
            for file in self.files:
                yield from read_table(file, str(file), self.encoding, list(self.columns.values()))
            return
        import datasets

        try:
            rows = datasets.load_dataset(
                repository.name, self.config, split=self.split, revision=repository.commit, streaming=True
            )
            yield from numbered_rows(rows, self.source, rows.features and rows.features.arrow_schema)
        except Exception as error:  # `datasets` passes on the errors of many libraries.
            raise LegalError(f"Cannot stream {repository.name}: {error} See --config and --split.") from None
