"""Reads from a harness model what the protocol needs: its window, its chat template, whether it thinks."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from lm_eval_legal.harness.backend import is_a, loaded_tokenizer
from lm_eval_legal.harness.reasoning import reasoning_of
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.fitting import Window
from lm_eval_legal.protocol.model import ModelView
from lm_eval_legal.protocol.prompts import Message, plain_text
from lm_eval_legal.protocol.special_tokens import special_pattern

_PROBE = "PROBE"
_TOKENIZER_LOG = logging.getLogger("transformers.tokenization_utils_base")


def view_of(lm: Any, model_args: Mapping[str, Any], chat_template: Callable[..., Any] | None) -> ModelView:
    def render(messages: Sequence[Message]) -> Any:
        return (
            chat_template(list(messages), add_generation_prompt=True)
            if chat_template
            else plain_text(messages)
        )

    window = _window(lm)
    probe = render([{"role": "user", "content": _PROBE}])
    if window and not isinstance(probe, str):
        raise LegalError(
            f"{type(lm).__name__} tokenises prompts but cannot write out the chat template. Add "
            "tokenizer_backend=huggingface to --model_args, or use --model local-chat-completions."
        )
    prompt_end = probe.rpartition(_PROBE)[2] if isinstance(probe, str) else ""
    reasoning = reasoning_of(lm, model_args, prompt_end, chat=bool(chat_template))
    return ModelView(window, render, reasoning, special_pattern(loaded_tokenizer(lm)))


def _window(lm: Any) -> Window | None:
    if is_a(lm, "HFLM"):
        tokens = min(lm.max_length, lm.tokenizer.model_max_length) if lm.truncation else lm.max_length
        # Generation tokenises with this method, whose special tokens can differ from tok_encode's.
        encode = lm.tok_batch_encode
        return Window(int(tokens), _counting(lambda text: encode([text])[0][0]), lm.backend == "causal")
    if not getattr(lm, "tokenized_requests", True):
        return None
    try:
        tokens, probe = lm.max_length, lm.tok_encode(_PROBE)
    except (AttributeError, NotImplementedError):
        if is_a(lm, "VLLM", "TemplateAPI"):  # These do truncate.
            raise
        return None
    return Window(int(tokens), _counting(lm.tok_encode)) if tokens and probe else None


def _counting(encode: Callable[[str], Sequence[int]]) -> Callable[[str], int]:
    """Without transformers' warning that a text is too long for the model, which this one won't reach."""

    def count(text: str) -> int:
        was_disabled, _TOKENIZER_LOG.disabled = _TOKENIZER_LOG.disabled, True
        try:
            return len(encode(text))
        finally:
            _TOKENIZER_LOG.disabled = was_disabled

    return count
