"""Turns the rows of a cell into documents, and says which spellings of a class are one label."""

import ast
import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from lm_eval_legal.io.reading import Row
from lm_eval_legal.messages import LegalError, progress
from lm_eval_legal.mlb.citations import gold_norm_strings, split_norms
from lm_eval_legal.mlb.registries import Cell
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.text import digest, fold, squeeze

# Marks that carry meaning, as in -1 and 1, or A+ and A-.
_SIGNS = re.compile(r"[+<>=]|^-|-$")


@dataclass(frozen=True)
class Columns:
    id: str | None = "id"
    text: str = "text"
    label: str = "label"


def to_documents(
    rows: Iterable[tuple[str, Row]], cell: Cell, columns: Columns, strict: bool
) -> list[Document]:
    """Makes documents of rows. If `strict`, as for a user's own file, a gap or a repeated id is an error."""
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
        if strict and not (text and (gold or cell.asks_for_norms)):
            raise LegalError(
                f"{where} has an empty {'label' if text else 'text'}. Fill it in or remove the row."
            )
        if strict and cell.has_one_label and len(gold) > 1:
            raise LegalError(f"{where}: {cell} takes one label per row, not {gold!r:.80}.")
        name = clean_id(row.get(columns.id or ""), text)
        ids[name] += 1
        if ids[name] > 1:
            if strict:
                raise LegalError(f"{where}: the id {name!r} occurs twice. Give each row an id of its own.")
            name = f"{name}#{ids[name]}"
        documents.append(Document.whole(name, text, gold, where))
    return documents


def clean_text(text: object, where: str) -> str:
    """Gives the same text, whichever system saved it."""
    if not isinstance(text, str | None):
        raise LegalError(f"{where}: the text must be a string, not {type(text).__name__}.")
    text = unicodedata.normalize("NFC", text or "")
    for saved, plain in (("\r\n", "\n"), ("\r", "\n"), ("\u00a0", " "), ("\0", "")):
        text = text.replace(saved, plain)
    return text.strip()


def clean_id(given: object, text: str) -> str:
    """Gives a row's id, or a hash of its text if it has none."""
    return squeeze(_without_decimals(given)) or digest(ascii(text))


def read_gold(label: object, cell: Cell, where: str, split: bool = True) -> list[str]:
    """Reads a row's gold. `split` separates the norms of a field that is one string, which is slow."""
    if isinstance(label, str) and label.lstrip().startswith("["):
        label = _decode_list(label.strip())
    if cell.asks_for_norms:
        if isinstance(label, str):
            lines = label.splitlines()
            label = [norm for line in lines for norm in split_norms(line, cell.country)] if split else lines
        gold = list(gold_norm_strings(label, cell.country, where))
    else:
        labels = label if isinstance(label, list) else [label]
        if any(isinstance(one, list | dict) for one in labels):
            raise LegalError(
                f"{where}: a label must be a text, not {label!r:.80}. Name the column within it."
            )
        gold = [squeeze(_without_decimals(one)) for one in labels]
    return list(dict.fromkeys(unicodedata.normalize("NFC", item) for item in gold if item))


def _decode_list(text: str) -> object:
    """Decodes a list as JSON writes it, or as Python does, which is what a data frame leaves in a CSV."""
    for decode in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return decode(text)
    return text


def _without_decimals(value: object) -> str:
    """Writes a value as text. A data frame turns a column of numbers with a gap into 1.0, 2.0 and NaN."""
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.0f}" if value.is_integer() else str(value)
    return "" if value is None else str(value)


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """Gives a key that is equal for labels that differ only in case, accents or spacing."""
    return fold(label) or label


def common_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Gives the most frequent spelling of each label."""
    by_frequency = sorted(counts, key=lambda label: (counts[label], not label.isupper(), label))
    chosen = {label_key(label): label for label in by_frequency}
    spellings = {label: chosen[label_key(label)] for label in counts}
    for label, common in spellings.items():
        if not fold(label) or _SIGNS.findall(label) != _SIGNS.findall(common):
            raise LegalError(
                f"Replies are read without punctuation, so the label {label!r} could not be told from "
                f"{common if fold(label) else ''!r}. Spell the labels in words."
            )
    return spellings
