"""Turns norms as registries and models write them down, in strings or in objects, into citations."""

import re
from collections.abc import Iterator
from math import isnan
from typing import Any

from lm_eval_legal.citations import Citation, find_citations, format_citation, write_citation
from lm_eval_legal.messages import LegalError
from lm_eval_legal.text import fold, squeeze

_ACT_KEYS = (
    "law",
    "act",
    "code",
    "statute",
    "law code",
    "law name",
    "act name",
    "regulation",
    "закон",
    "кодекс",
    "акт",
    "ustawa",
    "akt",
    "zakon",
    "predpis",
)
_OWN_SECTION = re.compile(r"(?:[,;]| -) (§ \d+\w*)")  # "poz. 244 - § 5 ust. 1, art. 88"
_CZECH_KINDS = {
    "PREDPIS_ZAKON": "zákona",
    "PREDPIS_VYHLASKA": "vyhlášky",
    "PREDPIS_NARIZENI_VLADY": "nařízení vlády",
}
_ARTICLE_KEYS = (
    "article",
    "articles",
    "art",
    "article number",
    "section",
    "paragraph",
    "стаття",
    "artykul",
    "paragraf",
)


def norm_strings(value: object, country: str) -> Iterator[str]:
    """Yields every norm in a reply's decoded JSON, of any nesting."""
    if isinstance(value, str):
        yield from filter(None, [squeeze(value)])
    elif isinstance(value, list):
        for item in value:
            yield from norm_strings(item, country)
    elif isinstance(value, dict):
        known = _of_object(value, country)
        yield from norm_strings(list(value.values()), country) if known is None else known


def gold_norm_strings(value: object, country: str, where: str) -> Iterator[str]:
    """Yields the norms of a row's gold. An object of an unknown shape is an error, since its values may be anything."""
    if isinstance(value, list):
        for item in value:
            yield from gold_norm_strings(item, country, where)
    elif isinstance(value, str):
        yield from norm_strings(value, country)
    elif isinstance(value, dict) and (known := _of_object(value, country)) is not None:
        yield from known
    elif value and not (isinstance(value, float) and isnan(value)):  # A data frame writes NaN for a gap.
        raise LegalError(
            f"{where}: {value!r:.200} is no norm of a known shape. Give texts, or objects with `law` and `article`, "
            "or name the column within it, as in --label-column norms.text."
        )


def _of_object(value: dict[str, Any], country: str) -> list[str] | None:
    """Gives the norms of an object, or None if its shape is unknown."""
    if value.get("lexNumber") and value.get("lexYear") and "paragraphNumber" in value:
        # The Czech registry's object.
        kind = _CZECH_KINDS.get(str(value.get("lexType")), "předpisu")
        act = f"{kind} č. {value['lexNumber']}/{value['lexYear']} Sb."
        return [write_citation(act, str(value["paragraphNumber"] or ""), country)]
    if "journalTitle" in value and "text" in value:
        # The Polish registry's object, whose text has the act and its articles.
        return _journal_entry(
            str(value["text"] or value["journalTitle"]), str(value["journalTitle"]), country
        )
    fields = {fold(key): item for key, item in value.items() if item not in (None, "")}
    act = next((fields[key] for key in _ACT_KEYS if key in fields), "")
    article = next((fields[key] for key in _ARTICLE_KEYS if key in fields), None)
    articles = article if isinstance(article, list) else [article]
    if not isinstance(act, str):
        return None
    if article is None:
        return [squeeze(act)] if act and len(fields) == 1 else None
    # Beside an article, a field of an unknown name may be its act.
    if all(isinstance(number, str | int) for number in articles) and (act or len(fields) == 1):
        return [write_citation(act, str(number), country) for number in articles]
    return None


def _journal_entry(text: str, title: str, country: str) -> list[str]:
    """Gives one citation for each article of an entry, or the act alone if it has none."""
    # The notice of a consolidated text stands for its act.
    title = squeeze(title).rpartition("jednolitego tekstu ")[2].removesuffix(".")
    pairs = find_citations(text, country, is_whole=True)
    # Beside articles, the parser takes a § for part of one. The registry would name that article again.
    if sections := _OWN_SECTION.findall(text):
        head = text.rpartition(" - ")[0]
        pairs += find_citations(f"{head} - {', '.join(sections)})", country, is_whole=True)
    norms = []
    for pair in dict.fromkeys(pairs):
        short = format_citation(pair, country)
        # The pack's name for an act that it doesn't list is only a stem, and the registry's title reads better.
        whole = f"{short.removesuffix(pair.act)}{title}"
        is_stem = '"' in pair.act and find_citations(whole, country, is_whole=True) == [pair]
        norms.append(whole if is_stem else short)
    return norms or [title]


def split_norms(field: str, country: str) -> list[str]:
    """Gives the norms of a list written into one field. It is split only where no article loses its act."""

    def pairs(text: str) -> set[Citation]:
        return set(find_citations(text, country, is_whole=True))

    for separator in ("|", ";", ","):
        pieces = [piece.strip() for piece in field.split(separator) if piece.strip()]
        if len(pieces) > 1:
            found = list(map(pairs, pieces))
            # A comma also stands inside titles, which cite nothing.
            if separator == "|" or (set().union(*found) == pairs(field) and (separator == ";" or all(found))):
                return [norm for piece in pieces for norm in split_norms(piece, country)]
    return [field]
