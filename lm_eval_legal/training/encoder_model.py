"""A sequence classifier and the way from texts to its inputs, the same in training and in use."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from lm_eval_legal.files import read_json
from lm_eval_legal.messages import LegalError
from lm_eval_legal.training.entities import TERMS_FILE, EntityFinder

_USUAL_TOKENS = 512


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
        """Only safetensors, and none of the repository's code."""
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

    def truncates(self, text: str) -> bool:
        return bool(self._backend.encode(text).overflowing)
