"""Streams the rows of a table: CSV, JSON, JSONL or Parquet, from a user's export or from the Hub."""

import codecs
import csv
import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from lm_eval_legal.io.reading import MAX_LINE_BYTES, Row, json_lines, limited_lines
from lm_eval_legal.messages import LegalError
from lm_eval_legal.text import fold

_CSV, _JSON_LINES, _PARQUET = (".csv", ".tsv", ".txt"), (".jsonl", ".ndjson"), (".parquet", ".pq")
TABLE_SUFFIXES = (*_CSV, *_JSON_LINES, *_PARQUET, ".json", ".gz")
_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 50

# Each row with its place, for error messages.
Rows = Iterator[tuple[str, Row]]


def read_table(path: Path, name: str, encoding: str = "utf-8-sig", columns: Sequence[str] = ()) -> Rows:
    """Yields the rows of a file in the format that `name` ends in.

    `columns` are those that will be read. A CSV's header is the first line that has the first two of them.
    """
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    opener: Any = gzip.open if name.lower().endswith(".gz") else open
    if suffix not in TABLE_SUFFIXES:
        raise LegalError(
            f"Cannot read {suffix or 'such'} files. Save {Path(name).name} as CSV, JSONL or Parquet."
        )
    try:
        with opener(path, "rb") as stream:
            if suffix in _CSV:
                yield from _csv_rows(io.TextIOWrapper(stream, encoding, newline=""), name, columns)
            elif suffix in _PARQUET:
                file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
                batches = (batch.to_pylist() for batch in file.iter_batches(256, use_threads=False))
                yield from numbered_rows(chain.from_iterable(batches), name, file.schema_arrow)
            elif suffix in _JSON_LINES or _begins_with_object_line(stream):
                yield from json_lines(stream, name)
            else:
                content = json.load(stream)
                is_table = isinstance(content, list) and all(isinstance(row, dict) for row in content)
                yield from numbered_rows(content if is_table else [], name)
    except UnicodeError:
        raise LegalError(
            f"{name} is not in the encoding {encoding.removesuffix('-sig')}. Save it as UTF-8, or name "
            "its encoding, as in --encoding cp1250 or --encoding utf-16."
        ) from None
    except (OSError, EOFError, LookupError, zlib.error, json.JSONDecodeError, pa.ArrowException) as error:
        raise LegalError(f"Cannot read {name}: {error}. If {path} is damaged, replace it.") from None


def numbered_rows(rows: Iterable[Row], name: str, schema: pa.Schema | None = None) -> Rows:
    """Gives each row its place. Where `datasets` has stored a class as a number, the row gets the class's name."""
    classes = {}
    if schema and b"huggingface" in (schema.metadata or {}):
        import datasets

        for column, feature in datasets.Features.from_arrow_schema(schema).items():
            if isinstance(feature, datasets.ClassLabel):
                classes[column] = dict(enumerate(feature.names))
    for number, row in enumerate(rows, start=1):
        yield (
            f"{name}, row {number}",
            row | {column: names.get(row[column]) for column, names in classes.items()},
        )


def _begins_with_object_line(stream: IO[bytes]) -> bool:
    """Tells JSON lines in a `.json` file from one JSON value."""
    line = next((line for line in limited_lines(stream.readline, stream.name) if line.strip()), b"").strip()
    stream.seek(0)
    return line.removeprefix(codecs.BOM_UTF8).startswith(b"{") and line.endswith(b"}")


def _csv_rows(text: IO[str], name: str, columns: Sequence[str]) -> Rows:
    """Reads a CSV as spreadsheets save it. pyarrow's reader refuses the short rows that they write."""
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = limited_lines(text.readline, name)
    start = list(islice(lines, _LINES_ABOVE_HEADER))
    skipped, delimiter = _find_header(start, name, columns[:2])
    reader = csv.reader(
        chain(start[skipped:], lines), delimiter=delimiter, strict=True, skipinitialspace=True
    )
    line = skipped + 1
    try:
        header = [column.strip() for column in next(reader)]
        for column in columns:
            if header.count(column) > 1:
                raise LegalError(f"{name} has two columns named {column!r}. Rename one.")
        line += 1
        for fields in reader:
            where, line = f"{name}, line {line}", skipped + reader.line_num + 1
            if any(field.strip() for field in fields[len(header) :]):
                raise LegalError(
                    f"{where} has {len(fields)} fields under {len(header)} column names. "
                    f"Put quotes around a field that holds {delimiter!r}."
                )
            if any(field.strip() for field in fields):
                yield where, dict(zip(header, fields, strict=False))
    except csv.Error as error:
        raise LegalError(f"{name}, line {line} is not valid CSV ({error}). Check its quotes.") from None


def _find_header(lines: list[str], name: str, columns: Sequence[str]) -> tuple[int, str]:
    """Finds the first line that names these columns, and the delimiter under which it does."""
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            if set(map(fold, columns)) <= set(map(fold, line[:100_000].split(delimiter))):
                return number, delimiter
    first = next((line.strip() for line in lines if any(mark in line for mark in _DELIMITERS)), "")
    raise LegalError(
        f"{name} has no header with the columns {' and '.join(map(repr, columns))}; it begins with "
        f"{first[:200]!r}. Name them with --text-column and --label-column."
    )
