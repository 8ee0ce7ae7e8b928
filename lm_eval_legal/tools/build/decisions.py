"""Turns an export's row into a decision for a cell, or says why it is dropped."""

from dataclasses import dataclass
from typing import NamedTuple

from lm_eval_legal.io.markup import plain_text
from lm_eval_legal.io.reading import Row
from lm_eval_legal.mlb.facts import facts_of
from lm_eval_legal.mlb.registries import Cell
from lm_eval_legal.mlb.rows import clean_id, clean_text, label_key, read_gold
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.text import digest, fold, squeeze
from lm_eval_legal.tools.build.sampling import Candidate
from lm_eval_legal.tools.build.years import year_of

# How databases and data frames write a missing value into a CSV.
_MISSING = {"null", "nan", "n/a", "#n/a", "\\n", "<na>"}
SEVERAL_LABELS = "several labels; --ranking makes a task of those"


class Decision(NamedTuple):
    document: Document
    year: int | None

    def candidate(self, row: int, cell: Cell) -> Candidate:
        document = self.document
        text_key = digest(squeeze(document.text).casefold())
        if not cell.has_one_label:
            gold_key, label = digest(sorted(fold(" ".join(document.gold)).split())), ""
        else:
            gold_key = label = label_key(document.gold[0])
        return Candidate(row, document.id, text_key, gold_key, label, self.year)


@dataclass(frozen=True)
class Filters:
    min_chars: int = 2000
    max_chars: int = 30_000
    years: tuple[int, int] | None = None
    date_format: str | None = None
    extract_facts: bool = False
    read_dates: bool = True
    label_separator: str | None = None

    def apply(self, row: Row, cell: Cell, where: str) -> Decision | str:
        """Gives a row's decision, or why it is dropped. The limits on length are for the whole decision."""
        text, given = _text(row["text"], where), row["label"]
        if self.label_separator and isinstance(given, str) and not given.lstrip().startswith("["):
            given = given.split(self.label_separator)
        gold = [
            label for label in read_gold(given, cell, where, split=False) if label.lower() not in _MISSING
        ]
        if not text or not gold:
            return "no label" if text else "no text"
        if cell.has_one_label and len(gold) > 1:
            return SEVERAL_LABELS
        if len(text) < self.min_chars:
            return f"shorter than {self.min_chars:,} characters"
        if len(text) > self.max_chars:
            return f"longer than {self.max_chars:,} characters"
        year = year_of(_first(row["date"]), self.date_format, where) if self.read_dates else None
        if self.years and not self.years[0] <= (year or 0) <= self.years[1]:
            return f"not dated {self.years[0]} to {self.years[1]}"
        shown = facts_of(text, cell.country) if self.extract_facts else text
        if not shown:
            return "facts, reasons or ruling not found"
        return Decision(Document.whole(clean_id(_first(row["id"]), text), shown, gold, where), year)


def _text(value: object, where: str) -> str:
    """Gives a row's text as plain text. One that comes in parts is joined."""
    if isinstance(value, list):
        return "\n\n".join(filter(None, (_text(part, where) for part in value)))
    return clean_text(plain_text(value) if isinstance(value, str) else value, where)


def _first(value: object) -> object:
    return next(iter(value), None) if isinstance(value, list) else value
