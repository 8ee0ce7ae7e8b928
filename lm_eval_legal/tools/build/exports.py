"""Streams the rows of an export: CSV, JSONL, Parquet, or a dataset on the Hub."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from lm_eval_legal.io.repository import Repository
from lm_eval_legal.io.tables import TABLE_SUFFIXES, Rows, numbered_rows, read_table
from lm_eval_legal.messages import LegalError
from lm_eval_legal.text import fold

_HUB_NAME = re.compile(r"(?:hf://(?:datasets/)?)?([\w.-]+/[\w.-]+)")
_key = lru_cache(maxsize=4096)(fold)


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
        """Yields each row by role. Column names match whatever their case and spacing."""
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
        """The dataset on the Hub, if it is one. It is resolved once, so that both passes read one revision."""
        path, named = Path(self.source), _HUB_NAME.fullmatch(self.source)
        if path.is_file():
            return None
        if path.exists() or not named or path.suffix.lower() in (*TABLE_SUFFIXES, ".xlsx"):
            raise LegalError(
                f"{self.source} is not a file. Give a CSV, JSONL or Parquet file, or owner/name on the Hub."
            )
        return Repository.resolve(named[1], self.revision)

    def _raw_rows(self) -> Rows:
        if not (repository := self.repository):
            yield from read_table(Path(self.source), self.source, self.encoding, list(self.columns.values()))
            return
        import datasets

        try:
            rows = datasets.load_dataset(
                repository.name, self.config, split=self.split, revision=repository.commit, streaming=True
            )
            yield from numbered_rows(rows, self.source, rows.features and rows.features.arrow_schema)
        except Exception as error:  # `datasets` passes on the errors of many libraries.
            raise LegalError(f"Cannot stream {repository.name}: {error} See --config and --split.") from None
