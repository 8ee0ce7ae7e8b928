"""Norms as registries and models write them down: strings, or objects with an act and an article."""

from collections.abc import Iterator

from lm_eval_legal.mlb.citations import write_citation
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
    """Every norm in decoded JSON of any nesting."""
    if isinstance(value, str):
        if value.strip():
            yield squeeze(value)
    elif isinstance(value, list):
        for item in value:
            yield from norm_strings(item, country)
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
