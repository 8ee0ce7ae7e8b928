"""Reads from a back end what the protocol needs: its window, its chat template, and signs that it reasons."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from lm_eval_legal.harness.backend import Backend
from lm_eval_legal.harness.server import sent_temperature
from lm_eval_legal.harness.server_facts import ServerFacts
from lm_eval_legal.harness.window import window_of
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.protocol.model import ModelView, ReasoningCues
from lm_eval_legal.protocol.prompts import ChatMode, Message, plain_text
from lm_eval_legal.protocol.special_tokens import special_pattern
from lm_eval_legal.protocol.tokens import Tokens
from lm_eval_legal.scoring.reasoning import opener_in_prompt, opens_reasoning
from lm_eval_legal.text import digest

Render = Callable[[Sequence[Message]], Any]

# A template is known by what it makes of these chats.
_QUESTION, _ANSWER, _FOLLOW_UP = (
    {"role": "user", "content": "QUESTION"},
    {"role": "assistant", "content": "ANSWER"},
    {"role": "user", "content": "FOLLOW-UP"},
)
_ONE_TURN, _TWO_TURNS = [_QUESTION], [_QUESTION, _ANSWER, _FOLLOW_UP]


def view_of(
    backend: Backend, server: ServerFacts | None, mode: ChatMode, chat_template: Callable[..., Any] | None
) -> ModelView:
    tokens = backend.tokenizer and Tokens(
        backend.tokenizer, backend.template_options, backend.add_bos_token, backend.is_encoder_decoder
    )
    render = (
        _chat_renderer(backend, tokens, chat_template) if chat_template else _plain_renderer(backend, tokens)
    )
    template, opener = _observe_template(backend, tokens, server, render, mode) if mode.chat else (None, None)
    window = window_of(backend, tokens, server)
    # The harness's back ends take both flags for a model that reasons.
    is_announced = backend.think_end_token or backend.template_options.get("enable_thinking")
    is_turned_off = backend.template_options.get("enable_thinking") is False and mode.chat
    expected = bool(opener and opens_reasoning(opener)) or bool(is_announced and not is_turned_off)
    return ModelView(
        window=window,
        render=render,
        tokens=None if backend.takes_messages else tokens,
        special_tokens=special_pattern(backend.loaded_tokenizer),
        cues=ReasoningCues(opener, backend.think_end_token, expected),
        stops_safely=bool(window) and not backend.takes_messages,
        template=template,
        sent_temperature=partial(sent_temperature, backend) if server else None,
    )


def _plain_renderer(backend: Backend, tokens: Tokens | None) -> Render:
    if backend.needs_chat:
        raise LegalError(f"{backend.name} sends chats. Add --apply_chat_template.")
    if tokens and tokens.has_template:
        log.warning("This model has a chat template and runs without it. Add --apply_chat_template.")
    return plain_text


def _chat_renderer(backend: Backend, tokens: Tokens | None, chat_template: Callable[..., Any]) -> Render:
    def back_ends_own(messages: Sequence[Message]) -> Any:
        return chat_template(list(messages), add_generation_prompt=True)

    if backend.renders_own_chat or backend.takes_messages:
        return back_ends_own
    if not tokens:
        raise LegalError(
            f"{backend.name} has no chat template to apply. Add tokenizer_backend=huggingface to --model_args, "
            "or use --model local-chat-completions."
        )
    if not tokens.has_template:
        raise LegalError("This model has no chat template. Leave out --apply_chat_template.")
    if not backend.takes_ids and not tokens.survives_as_text:
        raise LegalError(
            "The server would read this model's control tokens as letters. Set tokenized_requests=True in "
            "--model_args."
        )
    if backend.may_have_lost_thinking_switch and _has_thinking_switch(backend):
        raise LegalError(
            "--model vllm drops enable_thinking from chat_template_args. Give enable_thinking=True or False as an "
            "argument of its own in --model_args, or use --model legal-vllm."
        )
    return tokens.render


def _has_thinking_switch(backend: Backend) -> bool:
    on, off = (
        Tokens(backend.tokenizer, {**backend.template_options, "enable_thinking": switch}).render(_ONE_TURN)
        for switch in (True, False)
    )
    return on != off


def _observe_template(
    backend: Backend, tokens: Tokens | None, server: ServerFacts | None, render: Render, mode: ChatMode
) -> tuple[str | None, str | None]:
    """A hash of what the chat template writes, and the tag with which it opens reasoning."""
    chats = [_ONE_TURN, _TWO_TURNS]
    if mode.system:
        chats.append([{"role": "system", "content": "SYSTEM"}, _QUESTION])
    written: list[Any]
    if backend.takes_messages and server and server.can_tokenise:
        written, texts = list(map(server.tokenise, chats)), list(map(server.write_out, chats))
    elif backend.takes_messages:
        options = backend.template_options
        return digest(dict(options))[:6] if options else None, None
    else:
        texts = [str(render(chat)) for chat in chats]
        written = list(map(tokens.encode, texts)) if tokens else texts
    new_turn = texts[0].rpartition(_QUESTION["content"])[2]
    earlier_turn = texts[1].rpartition(_QUESTION["content"])[2].partition(_ANSWER["content"])[0]
    return digest(written)[:6], opener_in_prompt(new_turn, earlier_turn)
