"""Turns the rows of a cell, from a folder or the Hub, into documents."""

import ast
import json
import math
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from lm_eval_legal.documents import Document
from lm_eval_legal.files import Row
from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.norms import norm_strings, split_norms
from lm_eval_legal.mlb.registries import EXTRACTION_TASK, Cell
from lm_eval_legal.progress import progress
from lm_eval_legal.text import digest, squeeze


@dataclass(frozen=True)
class Columns:
    id: str | None = "id"
    text: str = "text"
    label: str = "label"


def to_documents(
    rows: Iterable[tuple[str, Row]], cell: Cell, columns: Columns, strict: bool
) -> list[Document]:
    """`strict` is for a user's own file: a gap or a repeated id is then an error, since they can mend it."""
    documents = []
    ids: Counter[str] = Counter()
    for where, row in progress(rows, f"Reading mlb_{cell}"):
        if missing := [name for name in (columns.text, columns.label) if name not in row]:
            raise LegalError(
                f"{where} has no field {missing[0]!r} (it has {', '.join(row) or 'none'}). "
                f"Each row needs {columns.text!r} and {columns.label!r}."
            )
        text = clean_text(row[columns.text], where)
        gold = read_gold(row[columns.label], cell, where)
        if strict and not (text and (gold or cell.task == EXTRACTION_TASK)):
            raise LegalError(
                f"{where} has an empty {'label' if text else 'text'}. Fill it in or remove the row."
            )
        name = clean_id(row.get(columns.id or ""), text)
        ids[name] += 1
        if ids[name] > 1:
            if strict:
                raise LegalError(f"{where}: the id {name!r} occurs twice. Give each row an id of its own.")
            name = f"{name}#{ids[name]}"
        documents.append(Document.whole(name, text, gold, where))
    return documents


def clean_text(text: object, where: str) -> str:
    """The same text, whichever system saved it."""
    if not isinstance(text, str | None):
        raise LegalError(f"{where}: the text must be a string, not {type(text).__name__}.")
    text = unicodedata.normalize("NFC", text or "")
    for saved, plain in (("\r\n", "\n"), ("\r", "\n"), ("\u00a0", " "), ("\0", "")):
        text = text.replace(saved, plain)
    return text.strip()


def clean_id(given: object, text: str) -> str:
    """A row without an id goes by a hash of its text."""
    return squeeze(_without_decimals(given)) or digest(ascii(text))


def read_gold(label: object, cell: Cell, where: str, split: bool = True) -> list[str]:
    """`split` separates the norms of a field that is one string, which takes parsing them."""
    if isinstance(label, str) and label.lstrip().startswith("["):
        label = _decode_list(label.strip())
    if cell.task == EXTRACTION_TASK:
        if isinstance(label, str):
            lines = label.splitlines()
            label = [norm for line in lines for norm in split_norms(line, cell.country)] if split else lines
        gold = list(norm_strings(label, cell.country))
    else:
        if isinstance(label, list) and len(label) <= 1:
            label = next(iter(label), None)
        if isinstance(label, list | dict):
            raise LegalError(f"{where}: {cell} takes one label per row, not {label!r:.80}.")
        gold = [squeeze(_without_decimals(label))]
    return [unicodedata.normalize("NFC", item) for item in gold if item]


def _decode_list(text: str) -> object:
    """As JSON writes it, or as Python does, which is what a data frame leaves in a CSV."""
    for decode in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return decode(text)
    return text


def _without_decimals(value: object) -> str:
    """A data frame turns a column of numbers with a gap into 1.0, 2.0 and NaN."""
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.0f}" if value.is_integer() else str(value)
    return "" if value is None else str(value)
