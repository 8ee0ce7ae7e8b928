"""Finds the facts and the ruling of a decision, by the patterns in its country's file."""

import re
from functools import cache

from lm_eval_legal.mlb.registries import COUNTRIES, registry

_LEAST_CHARS = 150
# Where reasons have no heading, what is cut off must be long enough to be them.
_LEAST_SHARE_OF_REASONS = 0.1
# One paragraph of up to this length has no room for reasons beside the facts.
_SHORT_PARAGRAPH_CHARS = 1000


def countries_with_facts() -> list[str]:
    return [country for country in COUNTRIES if "facts" in registry(country)]


def holds_ruling(text: str, country: str) -> bool:
    return "facts" in registry(country) and bool(_pattern(country, "ruling").search(text))


def facts_of(text: str, country: str) -> str | None:
    """Cuts out the facts. Gives None where a guess could leave the ruling or the reasons in."""
    start = _pattern(country, "start").search(text)
    ruling = start and _pattern(country, "ruling").search(text, start.end())
    if not start or not ruling:
        return None
    body = text[start.end() : ruling.start()]
    reasons = _pattern(country, "end").search(text, start.end(), ruling.start())
    has_no_heading = "closing" in registry(country)["facts"]
    closing = has_no_heading and _pattern(country, "closing").search(text, start.end(), ruling.start())
    end = min(found.start() for found in (reasons, closing, ruling) if found)
    facts = _whole_paragraphs(text[start.end() : end + 1], body)
    if has_no_heading:
        are_found = (
            reasons and reasons.start() == end and len(facts) <= (1 - _LEAST_SHARE_OF_REASONS) * len(body)
        )
        is_short = end < ruling.start() and "\n" not in facts and len(facts) <= _SHORT_PARAGRAPH_CHARS
        if not are_found and not is_short:
            return None
    return facts if len(facts) >= _LEAST_CHARS else None


def _whole_paragraphs(start: str, body: str) -> str:
    """Drops the unfinished paragraph, whose first words may lean one way. A text on one line drops a sentence."""
    ends = ["\n"] if "\n" in body.strip() else ["\n", ". ", "; "]
    return start[: max(start.rfind(end) for end in ends) + 1].strip()


@cache
def _pattern(country: str, part: str) -> re.Pattern[str]:
    return re.compile("|".join(registry(country)["facts"][part]), re.IGNORECASE | re.MULTILINE)
