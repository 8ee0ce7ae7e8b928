"""A sequence classifier and the way from texts to its inputs, with LUKE's entities. Training and use share it."""

import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from lm_eval_legal.io.reading import read_json
from lm_eval_legal.messages import LegalError
from lm_eval_legal.scoring.phrases import LabelWords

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
_USUAL_TOKENS = 512


class EntityFinder:
    def __init__(self, terms: Iterable[str]) -> None:
        self._terms = LabelWords({"term": [*terms, *_SHORT_INSTITUTIONS]}, languages=["en"])

    def spans(self, text: str) -> list[Span]:
        """Finds acts and terms in the order of the text, each wording at its first mention."""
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
        """Makes LUKE's entity inputs, padded, for a text with these token offsets."""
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


class EncoderClassifier:
    def __init__(self, model: Any, tokenizer: Any, tokens: int | None, terms: Iterable[str] | None) -> None:
        self.model, self.tokenizer = model, tokenizer
        # RoBERTa and its kin spend two positions on padding.
        positions = getattr(model.config, "max_position_embeddings", _USUAL_TOKENS)
        most = min(tokenizer.model_max_length, positions if positions % 8 == 0 else positions - 2)
        self.tokens = min(tokens or most, most)
        self._entities = None if terms is None else EntityFinder(terms)
        # The backend itself, since LUKE's own wrapper gives no offsets.
        self._backend = deepcopy(tokenizer.backend_tokenizer)
        self._backend.enable_truncation(self.tokens)
        self._backend.enable_padding(pad_id=tokenizer.pad_token_id or 0)

    @classmethod
    def load(cls, source: str, revision: str | None, tokens: int | None, device: str) -> "EncoderClassifier":
        """Loads a classifier, from safetensors only and with none of the repository's code."""
        options = {"revision": revision, "trust_remote_code": False}
        try:
            model, loading = AutoModelForSequenceClassification.from_pretrained(
                source, use_safetensors=True, output_loading_info=True, dtype=torch.float32, **options
            )
            tokenizer = AutoTokenizer.from_pretrained(source, **options)
        except (OSError, ValueError) as error:
            raise LegalError(
                f"Cannot load {source} as a sequence classifier with safetensors weights "
                f"(pickled ones are never read): {error}"
            ) from None
        if loading["missing_keys"]:
            raise LegalError(
                f"{source} is no trained classifier: it lacks {min(loading['missing_keys'])}. "
                "Use `lm-eval-legal train`."
            )
        terms = Path(source, TERMS_FILE)
        return cls(model.to(device).eval(), tokenizer, tokens, read_json(terms) if terms.is_file() else None)

    def inputs(self, texts: Sequence[str]) -> dict[str, torch.Tensor]:
        rows = []
        for text, encoding in zip(texts, self._backend.encode_batch(list(texts)), strict=True):
            entities = self._entities.inputs(text, encoding.offsets) if self._entities else {}
            rows.append({"input_ids": encoding.ids, "attention_mask": encoding.attention_mask, **entities})
        return {name: torch.tensor([row[name] for row in rows]) for name in rows[0]}

    @torch.no_grad()
    def scores(self, texts: Sequence[str]) -> np.ndarray:
        inputs = {name: tensor.to(self.model.device) for name, tensor in self.inputs(texts).items()}
        return self.model(**inputs).logits.float().cpu().numpy()

    @torch.no_grad()
    def attention_by_char(self, text: str) -> np.ndarray:
        """Gives the last layer's attention to each character that is read, as a mean over heads and tokens.

        A token's attention is spread over its letters, so a word has the sum of its tokens'.
        """
        inputs = {name: tensor.to(self.model.device) for name, tensor in self.inputs([text]).items()}
        attention = self.model(**inputs, output_attentions=True).attentions[-1][0]
        # LUKE's entities attend too. They stand after the tokens.
        attending = torch.cat([mask[0] for name, mask in inputs.items() if name.endswith("attention_mask")])
        by_token = attention[:, attending.bool()].mean((0, 1)).tolist()
        offsets = self._backend.encode(text).offsets
        by_char = np.zeros(max(end for _, end in offsets))
        for (start, end), weight in zip(offsets, by_token, strict=False):
            if length := len(text[start:end].lstrip()):
                by_char[end - length : end] += weight / length
        return by_char

    def truncates(self, text: str) -> bool:
        return bool(self._backend.encode(text).overflowing)
