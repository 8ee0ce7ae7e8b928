"""Finds mentions of legal entities, for LUKE's entity-aware attention."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from lm_eval_legal.protocol.label_words import LabelWords

TERMS_FILE = "entity_terms.json"
MOST_ENTITIES = 64
_MENTION_TOKENS = 30
# LUKE's [MASK] entity: a span that is known to be an entity, though not which.
_MASK_ENTITY = 2

_ACT = re.compile(
    r"(?:\b[A-Z]\w+ )?(?:\(\w{2,7}(?:, \w+)?\)\s(?:[\w.:]{1,5}\s)?\d{1,4}/\d{1,4}|\d{2,4}/\d{1,4}/[^\W\d]{2,7})"
)
# EuroVoc names the other institutions, and the countries, in every language.
_SHORT_INSTITUTIONS = ("Commission", "Council", "Parliament", "Court of Justice", "Member State")

Span = tuple[int, int]


class EntityFinder:
    def __init__(self, terms: Iterable[str]) -> None:
        self._terms = LabelWords({"term": [*terms, *_SHORT_INSTITUTIONS]}, languages=["en"])

    def spans(self, text: str) -> list[Span]:
        """Acts and terms in the order of the text, each wording at its first mention."""
        acts = [match.span() for match in _ACT.finditer(text)]
        terms = [(mention.start, mention.end) for mention in self._terms.find(text)]
        outside_acts = [
            term for term in terms if not any(term[0] < end and start < term[1] for start, end in acts)
        ]
        first: dict[str, Span] = {}
        for start, end in sorted(acts + outside_acts):
            first.setdefault(text[start:end].lower(), (start, end))
        return list(first.values())

    def inputs(self, text: str, offsets: Sequence[Span]) -> dict[str, list[Any]]:
        """LUKE's entity inputs, padded, for a text with these token offsets."""
        mentions = [
            [token for token, (first, last) in enumerate(offsets) if first < end and start < last][
                :_MENTION_TOKENS
            ]
            for start, end in self.spans(text[: max(end for _, end in offsets)])[:MOST_ENTITIES]
        ]
        mentions += [[]] * (MOST_ENTITIES - len(mentions))
        return {
            "entity_ids": [_MASK_ENTITY if tokens else 0 for tokens in mentions],
            "entity_attention_mask": [int(bool(tokens)) for tokens in mentions],
            "entity_position_ids": [tokens + [-1] * (_MENTION_TOKENS - len(tokens)) for tokens in mentions],
        }
