"""Turns norms as registries and models write them down, in strings or in objects, into citations."""

from collections.abc import Iterator

from lm_eval_legal.citations import Citation, find_citations, format_citation, write_citation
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
    """Yields every norm in decoded JSON of any nesting."""
    if isinstance(value, str):
        if value.strip():
            yield squeeze(value)
    elif isinstance(value, list):
        for item in value:
            yield from norm_strings(item, country)
    elif isinstance(value, dict) and {"lexNumber", "lexYear"} <= value.keys():
        # The Czech registry's object.
        yield write_citation(
            f"předpisu č. {value['lexNumber']}/{value['lexYear']} Sb.",
            str(value.get("paragraphNumber") or ""),
            country,
        )
    elif isinstance(value, dict) and "journalTitle" in value and "text" in value:
        # The Polish registry's object, whose text has the act and its articles.
        yield from _journal_entry(str(value["text"] or value["journalTitle"]), country)
    elif isinstance(value, dict):
        fields = {fold(key): item for key, item in value.items() if item not in (None, "")}
        act = next((fields[key] for key in _ACT_KEYS if key in fields), "")
        article = next((fields[key] for key in _ARTICLE_KEYS if key in fields), None)
        articles = article if isinstance(article, list) else [article]
        if isinstance(act, str) and all(isinstance(number, str | int) for number in articles):
            for number in articles:
                yield write_citation(act, str(number), country)
        else:
            yield from norm_strings(list(value.values()), country)


def _journal_entry(text: str, country: str) -> list[str]:
    """Gives one citation for each article of an entry, or the act alone if it has none."""
    return [format_citation(pair, country) for pair in find_citations(text, country, is_whole=True)] or [
        squeeze(text)
    ]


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
