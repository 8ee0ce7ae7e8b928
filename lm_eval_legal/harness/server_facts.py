"""Asks a server in OpenAI's style for its window and, where it is vLLM, for the tokens of a prompt."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from lm_eval_legal.harness.backend import Backend
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.identity import without_credentials
from lm_eval_legal.protocol.prompts import Message

_WINDOW_KEYS = ("max_model_len", "context_length", "context_window", "max_context_length")
_TIMEOUT_SECONDS, _TRIES = 20, 3


class ServerFacts:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._lm = backend, backend.lm
        address = re.fullmatch(r"(.*?)(/chat)?/completions/?", self._lm.base_url or "")
        self._base = address[1] if address and backend.speaks_openai else None

    @cached_property
    def _card(self) -> dict[str, Any]:
        """What the server lists for the model. Many servers list nothing."""
        listing = self._call(f"{self._base}/models") if self._base else None
        listed = listing.get("data") if isinstance(listing, dict) else listing
        cards = [card for card in listed if isinstance(card, dict)] if isinstance(listed, list) else []
        by_id = {card.get("id"): card for card in cards}
        card = by_id.get(self._lm.model) or (cards[0] if len(cards) == 1 else {})
        # An adapter has the window of its base model.
        return by_id.get(card.get("parent") or "", card)

    @property
    def window(self) -> int | None:
        return next((self._card[key] for key in _WINDOW_KEYS if isinstance(self._card.get(key), int)), None)

    @property
    def is_vllm(self) -> bool:
        return self._card.get("owned_by") == "vllm"

    @cached_property
    def can_tokenise(self) -> bool:
        return self.is_vllm and "tokens" in (self._call(self._beside("tokenize"), prompt="a") or {})

    def tokenise(self, prompt: str | Sequence[Message]) -> list[int]:
        """Gives the ids that the server makes of a text, or of a chat with its own template."""
        if isinstance(prompt, str):
            return self._require("tokenize", "tokens", prompt=prompt)
        options = dict(self._backend.template_options)
        return self._require("tokenize", "tokens", messages=list(prompt), chat_template_kwargs=options)

    def write_out(self, messages: Sequence[Message]) -> str:
        """Gives a chat as the server's template writes it."""
        return self._require("detokenize", "prompt", tokens=self.tokenise(messages))

    def _require(self, endpoint: str, key: str, **body: Any) -> Any:
        address = self._beside(endpoint)
        if key not in (answer := self._call(address, **body) or {}):
            raise LegalError(
                f"{without_credentials(address)} refused a prompt or did not answer. Look at the server's log."
            )
        return answer[key]

    def _beside(self, endpoint: str) -> str:
        return f"{str(self._base).removesuffix('/v1')}/{endpoint}"

    def _call(self, address: str, **body: Any) -> Any:
        """Gives the decoded answer, or None if there is none."""
        import requests

        lm = self._lm
        for _ in range(_TRIES):
            try:
                response = requests.request(
                    "POST" if body else "GET",
                    address,
                    json={"model": lm.model, **body} if body else None,
                    headers=lm.header,
                    verify=lm.verify_certificate,
                    timeout=_TIMEOUT_SECONDS,
                )
                if response.status_code < 500:
                    return response.json() if response.ok else None
            except requests.RequestException:
                continue
        return None
