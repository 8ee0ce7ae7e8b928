"""Turns an export's row into a decision for a cell, or says why it is dropped."""

from dataclasses import dataclass
from typing import NamedTuple

from lm_eval_legal.building.facts import facts_of
from lm_eval_legal.building.sampling import Candidate
from lm_eval_legal.building.years import year_of
from lm_eval_legal.documents import Document
from lm_eval_legal.files import Row
from lm_eval_legal.mlb.registries import EXTRACTION_TASK, Cell
from lm_eval_legal.mlb.rows import clean_id, clean_text, read_gold
from lm_eval_legal.mlb.spellings import label_key
from lm_eval_legal.text import digest, fold, squeeze

# How databases and data frames write a missing value into a CSV.
_MISSING = {"null", "nan", "n/a", "#n/a", "\\n", "<na>"}


class Decision(NamedTuple):
    document: Document
    year: int | None

    def candidate(self, row: int, cell: Cell) -> Candidate:
        document = self.document
        text_key = digest(squeeze(document.text).casefold())
        if cell.task == EXTRACTION_TASK:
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

    def apply(self, row: Row, cell: Cell, where: str) -> Decision | str:
        """The limits on length are for the whole decision."""
        text = clean_text(row["text"], where)
        gold = [
            label
            for label in read_gold(row["label"], cell, where, split=False)
            if label.lower() not in _MISSING
        ]
        if not text or not gold:
            return "no label" if text else "no text"
        if len(text) < self.min_chars:
            return f"shorter than {self.min_chars:,} characters"
        if len(text) > self.max_chars:
            return f"longer than {self.max_chars:,} characters"
        year = year_of(row["date"], self.date_format, where) if self.read_dates else None
        if self.years and not self.years[0] <= (year or 0) <= self.years[1]:
            return f"not dated {self.years[0]} to {self.years[1]}"
        shown = facts_of(text, cell.country) if self.extract_facts else text
        if not shown:
            return "facts or ruling not found"
        return Decision(Document.whole(clean_id(row["id"], text), shown, gold, where), year)
