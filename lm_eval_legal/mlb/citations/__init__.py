"""Reduce legal citations, however they are spelt, to (act, article) pairs. See docs/citations.md."""

from lm_eval_legal.mlb.citations.finding import Citation, find_citations
from lm_eval_legal.mlb.citations.writing import format_citation, write_citation

__all__ = ["Citation", "find_citations", "format_citation", "write_citation"]
