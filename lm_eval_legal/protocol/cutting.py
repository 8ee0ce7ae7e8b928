"""Shortening a document to a budget of characters. Cutting a cut document again is safe."""

from lm_eval_legal.documents import Document

GAP = "\n[…]\n"


def keep_start(document: Document, budget: int) -> str:
    return document.text[:budget]


def keep_ends(document: Document, budget: int) -> str:
    """A decision names its court and form at the start, and rules at the end."""
    if document.length <= budget:
        return document.text
    tail = budget // 2
    return document.text[: budget - tail] + GAP + document.text[len(document.text) - tail :]
