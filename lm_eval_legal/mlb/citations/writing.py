"""Write citations that `find_citations` reads back."""

import re

from lm_eval_legal.mlb.citations.acts import ActReader, act_reader
from lm_eval_legal.mlb.citations.finding import Citation, takes_other_marker
from lm_eval_legal.mlb.citations.linking import LONGEST_LEAD

_QUOTES = re.compile('["«»„“”]')


def format_citation(citation: Citation, country: str) -> str:
    """A natural citation that parses back to the same pair."""
    act, article = citation
    acts = act_reader(country)
    if article.isalpha():
        marker = acts.conventions.written.get("roman", acts.conventions.written["article"])
        return f"{marker} {article.upper()} {act}".strip()
    return f"{_marker(acts, act)} {article} {act}".strip()


def write_citation(law: str, article: str, country: str) -> str:
    """One citation line from the two fields of a JSON object; the law alone where no article is given."""
    acts = act_reader(country)
    conventions = acts.conventions
    law, article = " ".join(law.split()), " ".join(article.split()).rstrip(",;")
    if not article:
        return law
    normalised = conventions.spelling.normalise(law[:LONGEST_LEAD])
    mention = acts.read_after_article(normalised, 0)
    if law and (not mention or mention.doubtful) and not _QUOTES.match(law):
        # Only quotation marks can show that free wording is the name of an act.
        is_abbreviation = mention and mention.end == len(normalised)
        law = law if is_abbreviation else f'"{_QUOTES.sub("", law)}"'
    if article[0].isdecimal():
        article = f"{_marker(acts, mention.act if mention else '')} {article}"
    return f"{article} {law}".strip()


def _marker(acts: ActReader, act: str) -> str:
    written = acts.conventions.written
    other = written.get("point") or written["other_article"]
    return other if takes_other_marker(acts.conventions, act) else written["article"]
