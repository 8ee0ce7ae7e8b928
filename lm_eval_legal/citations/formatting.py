"""Writes citations that `find_citations` reads back."""

import re

from lm_eval_legal.citations.acts import LONGEST_TITLE, ActReader, act_reader
from lm_eval_legal.citations.finding import Citation, find_citations, takes_other_marker
from lm_eval_legal.citations.linking import LONGEST_LEAD

_QUOTES = re.compile('["«»„“”]')


def format_citation(citation: Citation, country: str) -> str:
    """Gives a natural citation that parses back to the same pair."""
    act, article = citation
    acts = act_reader(country)
    if article.isalpha():
        marker = acts.conventions.written.get("roman", acts.conventions.written["article"])
        return f"{marker} {article.upper()} {act}".strip()
    return f"{_marker(acts, act)} {article} {act}".strip()


def write_citation(law: str, article: str, country: str) -> str:
    """Gives one citation line from the two fields of a JSON object; the law alone where no article is given."""
    acts = act_reader(country)
    law, article = " ".join(law.split()), " ".join(article.split()).rstrip(",;")
    if not article:
        return law
    law, act = _readable_law(acts, law, country)
    if article[0].isdecimal():
        article = f"{_marker(acts, act)} {article}"
    line = f"{article} {law}".strip()
    found = find_citations(line, country, is_whole=True)
    if all(citation.act == act for citation in found):
        return line
    # Other words in the article field stand between it and the law, or name an act themselves.
    alone = find_citations(article, country, is_whole=True)
    listed = acts.conventions.acts
    pairs = [Citation(own if own in listed or not act else act, number) for own, number in alone]
    return "; ".join(format_citation(pair, country) for pair in pairs) or line


def _readable_law(acts: ActReader, law: str, country: str) -> tuple[str, str]:
    """Gives the law in words that read as an act after an article, and that act."""
    spelling = acts.conventions.spelling
    normalised = spelling.normalise(law[:LONGEST_LEAD])
    mention = acts.read_after_article(normalised, 0) if law else None
    if mention and mention.act and (not mention.doubtful or mention.end == len(normalised)):
        return law, mention.act
    if cited := [act for act, _ in find_citations(law[:LONGEST_LEAD], country, is_whole=True) if act]:
        return cited[0], cited[0]
    # Only quotation marks can show that free wording is the name of an act.
    quoted = f'"{_QUOTES.sub("", law[:LONGEST_TITLE])}"'
    mention = acts.read_after_article(spelling.normalise(quoted), 0)
    return (quoted, mention.act) if mention else (law, "")


def _marker(acts: ActReader, act: str) -> str:
    written = acts.conventions.written
    other = written.get("point") or written["other_article"]
    return other if takes_other_marker(acts.conventions, act) else written["article"]
