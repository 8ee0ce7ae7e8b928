"""Reads from a harness model what the protocol needs: its window, its chat template, whether it thinks."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from lm_eval_legal.messages import LegalError
from lm_eval_legal.multieurlex.trained import TrainingNote
from lm_eval_legal.protocol.fitting import Window
from lm_eval_legal.protocol.model import COMMON_SPECIAL_TOKENS, ModelView, Reasoning
from lm_eval_legal.protocol.prompts import Message, plain_text
from lm_eval_legal.scoring.replies import REASONING_TAGS

_PROBE = "PROBE"
_TAG_LIKE = re.compile(r"[<\[].+[>\]]")


def view_of(lm: Any, chat_template: Callable[..., Any] | None) -> ModelView:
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
    special = _special_tokens(lm)
    pattern = "|".join([COMMON_SPECIAL_TOKENS.pattern, *map(re.escape, _uncommon(special))])
    prompt_end = probe.rpartition(_PROBE)[2] if isinstance(probe, str) else ""
    return ModelView(
        window, render, _reasoning(lm, prompt_end, bool(chat_template), special), re.compile(pattern)
    )


def training_note(lm: Any) -> TrainingNote | None:
    """Of a classifier or an adapter that `train` made."""
    adapter = getattr(getattr(lm, "lora_request", None), "lora_path", None) or getattr(lm, "peft", None)
    return TrainingNote.read(adapter or getattr(lm, "pretrained", None))


def is_a(lm: Any, class_name: str) -> bool:
    """By name, since importing a back end's class imports its whole library."""
    return any(cls.__name__ == class_name for cls in type(lm).__mro__)


def chat_template_source(lm: Any) -> str:
    tokenizer = _tokenizer(lm)
    return str(getattr(lm, "hf_chat_template", None) or getattr(tokenizer, "chat_template", None) or "")


def _tokenizer(lm: Any) -> Any:
    """Only one that is loaded: `dummy` would download its own on being asked."""
    return getattr(lm, "__dict__", {}).get("tokenizer")


def _window(lm: Any) -> Window | None:
    if is_a(lm, "HFLM"):
        # Generation tokenises with this method, whose special tokens can differ from tok_encode's.
        tokens = min(lm.max_length, lm.tokenizer.model_max_length) if lm.truncation else lm.max_length
        return Window(
            int(tokens), lambda text: lm.tok_batch_encode([text])[0].shape[1], lm.backend == "causal"
        )
    if not getattr(lm, "tokenized_requests", True):
        return None
    try:
        tokens, probe = lm.max_length, lm.tok_encode(_PROBE)
    except (AttributeError, NotImplementedError):
        return None
    return Window(int(tokens), lambda text: len(lm.tok_encode(text))) if tokens and probe else None


def _special_tokens(lm: Any) -> set[str]:
    added = getattr(_tokenizer(lm), "added_tokens_decoder", {})
    return {token.content for token in added.values() if token.special}


def _uncommon(special: set[str]) -> list[str]:
    return sorted(
        token for token in special if _TAG_LIKE.fullmatch(token) and not COMMON_SPECIAL_TOKENS.match(token)
    )


def _reasoning(lm: Any, prompt_end: str, chat: bool, special: set[str]) -> Reasoning | None:
    """`prompt_end` is what the chat template writes after the user's turn."""
    given = getattr(lm, "think_end_token", None)
    end_token = lm.tokenizer.decode([given]) if isinstance(given, int) else given
    source = chat_template_source(lm) if chat else ""
    opener, closer = next(
        (tags for tags in REASONING_TAGS if tags[1] == end_token or tags[0] in source or tags[1] in source),
        REASONING_TAGS[0],
    )
    closer = end_token or closer
    opened = prompt_end.rfind(opener) > prompt_end.rfind(closer)
    switch = getattr(lm, "enable_thinking", None)
    if not opened and (closer in prompt_end or (switch is False and chat)):
        return None
    if not (opened or end_token or switch or opener in source or closer in source):
        return None
    if is_a(lm, "HFLM") and closer in special and not isinstance(given, int):
        # `hf` deletes special tokens before it looks for the closer, so reasoning would pass for the answer.
        raise LegalError(
            f"This model ends its reasoning with the special token {closer}, which `hf` removes from replies. "
            f"Add think_end_token={lm.tokenizer.convert_tokens_to_ids(closer)} to --model_args."
        )
    return Reasoning(closer, opened, stripped=bool(end_token))
