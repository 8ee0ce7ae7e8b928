"""Turns an export's row into a decision for a cell, or says why it is dropped."""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from lm_eval_legal.io.reading import Row
from lm_eval_legal.mlb.registries import COUNTRIES, Cell, registry
from lm_eval_legal.mlb.rows import clean_id, clean_text, label_key, read_gold
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.text import digest, fold, squeeze
from lm_eval_legal.tools.build.sampling import Candidate
from lm_eval_legal.tools.build.years import year_of

# How databases and data frames write a missing value into a CSV.
_MISSING = {"null", "nan", "n/a", "#n/a", "\\n", "<na>"}
_LEAST_CHARS = 150


class Decision(NamedTuple):
    document: Document
    year: int | None

    def candidate(self, row: int, cell: Cell) -> Candidate:
        document = self.document
        text_key = digest(squeeze(document.text).casefold())
        if cell.asks_for_norms:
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
        """Gives a row's decision, or why it is dropped. The limits on length are for the whole decision."""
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


def countries_with_facts() -> list[str]:
    return [country for country in COUNTRIES if "facts" in registry(country)]


def facts_of(text: str, country: str) -> str | None:
    """Cuts out the facts. Gives None unless the ruling is found too, since a guess could leave it in."""
    start = _pattern(country, "start").search(text)
    ruling = start and _pattern(country, "ruling").search(text, start.end())
    if not start or not ruling:
        return None
    reasons = _pattern(country, "end").search(text, start.end(), ruling.start())
    # The whole paragraph goes, since its first words may already lean one way.
    end = text.rfind("\n", start.end(), (reasons or ruling).start() + 1)
    facts = text[start.end() : max(end, 0)].strip()
    return facts if len(facts) >= _LEAST_CHARS else None


@cache
def _pattern(country: str, part: str) -> re.Pattern[str]:
    return re.compile("|".join(registry(country)["facts"][part]), re.IGNORECASE | re.MULTILINE)
