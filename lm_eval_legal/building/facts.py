"""The facts of a decision, without its header, reasons and ruling."""

import re
from functools import cache

from lm_eval_legal.mlb.registries import COUNTRIES, registry

_LEAST_CHARS = 150


def countries_with_facts() -> list[str]:
    return [country for country in COUNTRIES if "facts" in registry(country)]


def facts_of(text: str, country: str) -> str | None:
    """None unless both the facts and the ruling are found. A guess could leave the answer in the text."""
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
