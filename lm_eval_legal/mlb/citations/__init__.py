"""Reduce legal citations, however they are spelt, to (act, article) pairs. See docs/citations.md."""

from lm_eval_legal.mlb.citations.editions import may_agree, readings
from lm_eval_legal.mlb.citations.finding import Citation, begins_with_citation, find_acts, find_citations
from lm_eval_legal.mlb.citations.writing import format_citation, write_citation

__all__ = [
    "Citation",
    "begins_with_citation",
    "find_acts",
    "find_citations",
    "format_citation",
    "may_agree",
    "readings",
    "write_citation",
]
