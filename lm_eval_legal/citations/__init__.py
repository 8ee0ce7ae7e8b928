"""Reduces legal citations, however they are spelt, to (act, article) pairs. See docs/citations.md."""

from lm_eval_legal.citations.editions import may_agree, readings
from lm_eval_legal.citations.finding import Citation, begins_with_citation, find_acts, find_citations
from lm_eval_legal.citations.formatting import format_citation, write_citation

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
