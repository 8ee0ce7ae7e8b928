"""Tells whether a harness model reasons before it answers, and whether its replies will show where."""

from collections.abc import Mapping
from typing import Any

from lm_eval_legal.harness.backend import chat_template_source, is_a, loaded_tokenizer
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.model import Reasoning
from lm_eval_legal.protocol.special_tokens import special_tokens
from lm_eval_legal.scoring.replies import REASONING_TAGS


def reasoning_of(lm: Any, model_args: Mapping[str, Any], prompt_end: str, chat: bool) -> Reasoning | None:
    """`prompt_end` is what the chat template writes after the user's turn."""
    applied = getattr(lm, "think_end_token", None)
    # The API back ends drop these two arguments, but they still tell of a model that needs room.
    is_announced = bool(model_args.get("think_end_token") or model_args.get("enable_thinking"))
    end_token = lm.tokenizer.decode([applied]) if isinstance(applied, int) else applied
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
    if not (opened or end_token or switch or is_announced or opener in source or closer in source):
        return None
    return Reasoning(closer, opened, stripped=bool(end_token))


def check_reasoning_is_readable(lm: Any, reasoning: Reasoning | None, generation: Mapping[str, Any]) -> None:
    """Where the closing tag is a special token and the back end deletes those, reasoning passes for the answer."""
    if not reasoning or reasoning.closer not in special_tokens(loaded_tokenizer(lm)):
        return
    if is_a(lm, "HFLM") and not isinstance(lm.think_end_token, int):
        way_out = f"think_end_token={lm.tokenizer.convert_tokens_to_ids(reasoning.closer)} to --model_args"
    elif (
        is_a(lm, "TemplateAPI")
        and lm.tokenized_requests
        and generation.get("skip_special_tokens") is not False
    ):
        way_out = "--gen_kwargs skip_special_tokens=False"
    else:
        return
    raise LegalError(
        f"This model ends its reasoning with the special token {reasoning.closer}, which this back end removes from "
        f"replies. Add {way_out}."
    )
