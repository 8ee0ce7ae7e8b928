"""Reads a table in any of the formats that datasets on the Hub have."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from lm_eval_legal.files import Row, json_lines
from lm_eval_legal.messages import LegalError


def read_table(path: Path, name: str) -> list[tuple[str, Row]]:
    """Each row with its place. The format goes by `name`. JSON that is no list of rows gives none."""
    kind = Path(name.removesuffix(".gz")).suffix
    try:
        with (gzip.open if name.endswith(".gz") else open)(path, "rb") as stream:
            if kind == ".parquet":
                table = pq.read_table(stream)
                rows = list(with_class_names(table.to_pylist(), class_names(table.schema)))
            elif kind == ".csv":
                options = pyarrow.csv.ParseOptions(newlines_in_values=True)
                rows = pyarrow.csv.read_csv(stream, parse_options=options).to_pylist()
            elif kind == ".json":
                rows = json.load(stream)
            else:
                return list(json_lines(stream, name))
    except (OSError, EOFError, ValueError, pa.ArrowException) as error:
        raise LegalError(
            f"Cannot read {name}: {error} If the copy at {path} is damaged, delete it."
        ) from None
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        return []
    return [(f"{name}, row {number}", row) for number, row in enumerate(rows, start=1)]


def class_names(schema: pa.Schema) -> dict[str, dict[int, str]]:
    """`datasets` stores a class as a number, and the names of each such column in the schema's metadata."""
    if b"huggingface" not in (schema.metadata or {}):
        return {}
    import datasets

    features = datasets.Features.from_arrow_schema(schema).items()
    return {
        name: dict(enumerate(kind.names)) for name, kind in features if isinstance(kind, datasets.ClassLabel)
    }


def with_class_names(rows: Iterable[Row], names: dict[str, dict[int, str]]) -> Iterator[Row]:
    return (row | {column: classes.get(row[column]) for column, classes in names.items()} for row in rows)
