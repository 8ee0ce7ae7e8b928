"""Reads a CSV as spreadsheets save it: with any usual delimiter, and perhaps a title above the header."""

import csv
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import IO

from lm_eval_legal.documents import MAX_DOCUMENT_CHARS
from lm_eval_legal.files import Row, limited_lines
from lm_eval_legal.messages import LegalError
from lm_eval_legal.text import fold

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 50


def csv_rows(text: IO[str], source: str, columns: Mapping[str, str]) -> Iterator[tuple[str, Row]]:
    csv.field_size_limit(MAX_DOCUMENT_CHARS)
    lines = limited_lines(text.readline, source)
    start = list(islice(lines, _LINES_ABOVE_HEADER))
    skipped, delimiter = _find_header(start, source, columns)
    reader = csv.reader(
        chain(start[skipped:], lines), delimiter=delimiter, strict=True, skipinitialspace=True
    )
    line = skipped + 1
    try:
        header = [name.strip() for name in next(reader)]
        for name in columns.values():
            if header.count(name) > 1:
                raise LegalError(f"{source} has two columns named {name!r}. Rename one.")
        line += 1
        for fields in reader:
            where, line = f"{source}, line {line}", skipped + reader.line_num + 1
            if any(field.strip() for field in fields[len(header) :]):
                raise LegalError(
                    f"{where} has {len(fields)} fields under {len(header)} column names. "
                    f"Put quotes around a field that holds {delimiter!r}."
                )
            if any(field.strip() for field in fields):
                yield where, dict(zip(header, fields, strict=False))
    except csv.Error as error:
        raise LegalError(f"{source}, line {line} is not valid CSV ({error}). Check its quotes.") from None


def _find_header(lines: list[str], source: str, columns: Mapping[str, str]) -> tuple[int, str]:
    """The first line that names the text and label columns, and the delimiter under which it does."""
    wanted = [columns["text"], columns["label"]]
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            if set(map(fold, wanted)) <= set(map(fold, line[:100_000].split(delimiter))):
                return number, delimiter
    first = next((line.strip() for line in lines if any(mark in line for mark in _DELIMITERS)), "")
    raise LegalError(
        f"{source} has no header with the columns {wanted[0]!r} and {wanted[1]!r}; it begins with "
        f"{first[:200]!r}. Name them with --text-column and --label-column."
    )
