"""Streams the rows of a table, from a user's export or from the Hub: CSV, JSON, JSONL, Parquet, XML or Excel."""

import codecs
import csv
import gzip
import io
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import ijson
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from lm_eval_legal.io.columns import alternatives
from lm_eval_legal.io.reading import MAX_LINE_BYTES, Row, json_lines, limited_lines
from lm_eval_legal.io.xml_rows import xml_row
from lm_eval_legal.messages import LegalError
from lm_eval_legal.text import fold

_CSV, _JSON_LINES, _PARQUET = (".csv", ".tsv", ".txt"), (".jsonl", ".ndjson"), (".parquet", ".pq")
_SPREADSHEETS = (".xlsx", ".xls", ".ods")
TABLE_SUFFIXES = (*_CSV, *_JSON_LINES, *_PARQUET, *_SPREADSHEETS, ".json", ".xml")
_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 50
# So much of the start of a JSON file shows where its rows are.
_JSON_EVENTS = 200_000

# Each row with its place, for error messages.
Rows = Iterator[tuple[str, Row]]


def suffix_of(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def read_table(path: Path, name: str, encoding: str = "utf-8-sig", columns: Sequence[str] = ()) -> Rows:
    """Yields the rows of a file in the format that `name` ends in.

    `columns` are those that will be read. The first two show which line is the header, or which list the rows.
    """
    suffix = suffix_of(name)
    opener: Any = gzip.open if name.lower().endswith(".gz") else open
    if suffix not in TABLE_SUFFIXES:
        raise LegalError(
            f"Cannot read {suffix or 'such'} files. Save {Path(name).name} as CSV, JSON, JSONL, Parquet, XML or Excel."
        )
    try:
        with opener(path, "rb") as stream:
            if suffix in _CSV:
                yield from _csv_rows(io.TextIOWrapper(stream, encoding, newline=""), name, columns)
            elif suffix in _PARQUET:
                file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
                batches = (batch.to_pylist() for batch in file.iter_batches(256, use_threads=False))
                yield from numbered_rows(chain.from_iterable(batches), name, file.schema_arrow)
            elif suffix in _SPREADSHEETS:
                yield from _sheet_rows(CalamineWorkbook.from_filelike(stream), name, columns)
            elif suffix == ".xml":
                yield name, xml_row(stream, name)
            elif suffix in _JSON_LINES:
                yield from json_lines(stream, name)
            else:
                yield from _json_rows(stream, name, columns)
    except UnicodeError:
        raise LegalError(
            f"{name} is not in the encoding {encoding.removesuffix('-sig')}. Save it as UTF-8, or name "
            "its encoding, as in --encoding cp1250 or --encoding utf-16."
        ) from None
    except (
        OSError,
        EOFError,
        LookupError,
        zlib.error,
        ijson.JSONError,
        pa.ArrowException,
        CalamineError,
    ) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise LegalError(f"Cannot read {name}: {reason}. If {path} is damaged, replace it.") from None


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


def _json_rows(stream: IO[bytes], name: str, columns: Sequence[str]) -> Rows:
    """Streams an array of rows, the rows under one key of a page, one row, or any of these one after another."""
    start = len(codecs.BOM_UTF8) if stream.read(3) == codecs.BOM_UTF8 else 0
    stream.seek(start)
    place = _place_of_rows(_NanAsNull(stream), columns)
    stream.seek(start)
    rows = ijson.items(_NanAsNull(stream), place, multiple_values=True, use_float=True)
    yield from numbered_rows((row for row in rows if isinstance(row, dict)), name)


class _NanAsNull:
    """Reads JSON with null for each bare NaN. Python writes that for a missing value, and ijson refuses it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._quotes = stream, 0

    def read(self, size: int) -> bytes:
        chunk = bytearray(self._stream.read(size))
        while chunk.endswith((b"\\", b"N", b"Na")) and (more := self._stream.read(1)):
            chunk += more
        # In JSON these spellings mean the same, and then every quote opens or closes a string.
        parts = bytes(chunk).replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022").split(b'"')
        outside = slice(self._quotes % 2, None, 2)
        parts[outside] = [part.replace(b"NaN", b"null") for part in parts[outside]]
        self._quotes += len(parts) - 1
        return b'"'.join(parts)


def _place_of_rows(stream: _NanAsNull, columns: Sequence[str]) -> str:
    """Gives ijson's prefix of the rows: the objects that have the columns, or else those with the most text."""
    chars: Counter[str] = Counter()
    keys: dict[str, set[str]] = {}
    for prefix, event, value in islice(ijson.parse(stream, multiple_values=True), _JSON_EVENTS):
        parts = prefix.split(".")
        place = ".".join(parts[: parts.index("item") + 1]) if "item" in parts else ""
        if event == "map_key" and prefix == place:
            keys.setdefault(place, set()).add(value)
        elif event == "string":
            chars[place] += len(value)
    return max(
        keys, key=lambda place: (_has_columns(keys[place], columns, nested=True), chars[place]), default=""
    )


def _has_columns(names: Iterable[Any], columns: Sequence[str], nested: bool = False) -> bool:
    present = {fold(str(name)) for name in names}
    return all(
        any(
            fold(one) in present or (nested and fold(one.partition(".")[0]) in present)
            for one in alternatives(column)
        )
        for column in columns[:2]
    )


def _sheet_rows(book: Any, name: str, columns: Sequence[str]) -> Rows:
    """Reads the first sheet that has the columns, or else the first that has anything."""
    sheets = [book.get_sheet_by_name(title) for title in book.sheet_names]
    starts = [
        (not _has_columns(cells, columns), sum(cell != "" for cell in cells) < 2, number, line)
        for number, sheet in enumerate(sheets)
        for line, cells in enumerate(islice(sheet.iter_rows() if sheet.height else (), _LINES_ABOVE_HEADER))
    ]
    if not starts:
        return
    _, _, number, skipped = min(starts)
    lines = islice(sheets[number].iter_rows(), skipped, None)
    header = _checked_header(map(str, next(lines)), name, columns)
    for line, cells in enumerate(lines, start=skipped + 2):
        if any(cell != "" for cell in cells):
            yield f"{name}, row {line}", dict(zip(header, cells, strict=False))


def _checked_header(cells: Iterable[str], name: str, columns: Sequence[str]) -> list[str]:
    header = [cell.strip() for cell in cells]
    for column in columns:
        if header.count(column) > 1:
            raise LegalError(f"{name} has two columns named {column!r}. Rename one.")
    return header


def _csv_rows(text: IO[str], name: str, columns: Sequence[str]) -> Rows:
    """Reads a CSV as spreadsheets save it. pyarrow's reader refuses the short rows that they write."""
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = limited_lines(text.readline, name)
    start = list(islice(lines, _LINES_ABOVE_HEADER))
    skipped, delimiter = _find_header(start, columns)
    reader = csv.reader(
        chain(start[skipped:], lines), delimiter=delimiter, strict=True, skipinitialspace=True
    )
    line = skipped + 1
    try:
        header = _checked_header(next(reader, ()), name, columns)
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


def _find_header(lines: list[str], columns: Sequence[str]) -> tuple[int, str]:
    """Finds the first line that names the columns, or else the first that has several fields, and its delimiter."""
    splits = [
        (number, delimiter, line[:100_000].split(delimiter))
        for number, line in enumerate(lines)
        for delimiter in sorted(_DELIMITERS, key=line[:100_000].count, reverse=True)
    ]
    named = (split for split in splits if columns and _has_columns(split[2], columns))
    number, delimiter, _ = next(chain(named, (split for split in splits if len(split[2]) > 1)), (0, ",", []))
    return number, delimiter
