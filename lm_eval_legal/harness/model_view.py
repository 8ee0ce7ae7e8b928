"""Reads from a back end what the protocol needs: its chat template, signs that it reasons, and its window.

The window comes from the user, the server, the engine or the model's config. It is never assumed.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from lm_eval_legal.harness.backend import Backend
from lm_eval_legal.harness.server import sent_temperature
from lm_eval_legal.harness.server_facts import ServerFacts
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.protocol.fitting import Window, most_tokens
from lm_eval_legal.protocol.model import ModelView, ReasoningCues
from lm_eval_legal.protocol.prompts import ChatMode, Message, plain_text
from lm_eval_legal.protocol.tokens import Tokens, special_pattern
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
_CONFIG_KEYS = ("n_positions", "max_position_embeddings", "n_ctx", "max_seq_len", "seq_length")
# transformers writes a far larger number where a tokenizer has no limit.
_LARGEST_REAL_WINDOW = 10**9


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
    """Gives a hash of what the chat template writes, and the tag with which it opens reasoning."""
    chats = [_ONE_TURN, _TWO_TURNS]
    if mode.system:
        chats.append([{"role": "system", "content": "SYSTEM"}, _QUESTION])
    written: list[Any]
    if backend.takes_messages and server and server.can_tokenise:
        written, texts = list(map(server.tokenise, chats)), list(map(server.write_out, chats))
    elif backend.takes_messages:
        options = backend.template_options
        return digest(dict(options), 6) if options else None, None
    else:
        texts = [str(render(chat)) for chat in chats]
        written = list(map(tokens.encode, texts)) if tokens else texts
    new_turn = texts[0].rpartition(_QUESTION["content"])[2]
    earlier_turn = texts[1].rpartition(_QUESTION["content"])[2].partition(_ANSWER["content"])[0]
    return digest(written, 6), opener_in_prompt(new_turn, earlier_turn)


def window_of(backend: Backend, tokens: Tokens | None, server: ServerFacts | None) -> Window | None:
    """Finds the window. Gives None where nothing truncates a prompt or can measure it."""
    if server:
        return _of_server(backend, tokens, server)
    if not tokens:
        return _of_unknown_back_end(backend.lm)
    given, own = backend.given_max_length, _from_config(backend.config)
    if given and own and not backend.engine_window:
        _check_given(given, _stretched(backend.config, own), "the model's")
    own = own or _from_tokenizer(tokens.tokenizer)
    if not given and not own:
        raise _unknown_window("The model's config does not state its window")
    size = int(backend.engine_window or given or own or 0)
    return Window(size, tokens.count, holds_reply=not backend.is_encoder_decoder)


def _of_server(backend: Backend, tokens: Tokens | None, server: ServerFacts) -> Window | None:
    given, own, count = backend.given_max_length, server.window, _counter(backend, tokens, server)
    if own and given:
        # The harness's API classes keep one token back, so users add one.
        _check_given(given - 1, own, "the server's", shown=given)
    if not own and backend.tokenizer:
        # A tokenizer may come from a relative of the model, whose window says nothing against the user's.
        tokenizers_name = getattr(backend.tokenizer, "name_or_path", None) or backend.arguments.get(
            "tokenizer"
        )
        is_models_own = tokenizers_name in (None, backend.lm.model)
        config = (
            load_config(tokenizers_name or backend.lm.model, backend.arguments)
            if is_models_own or not given
            else None
        )
        if (own := _from_config(config)) and given:
            _check_given(given - 1, own := _stretched(config, own), "the model's", shown=given)
    if size := min(filter(None, (given, own)), default=None):
        if count:
            return Window(size, count)
        return Window(size, lambda prompt: most_tokens(_text_of(prompt)), is_exact=False) if given else None
    if count and not backend.takes_messages:
        raise _unknown_window("Neither the server nor the model's config states the window")
    return None


def _counter(backend: Backend, tokens: Tokens | None, server: ServerFacts) -> Callable[[Any], int] | None:
    """Counts the tokens of a text, or of a chat in the harness's wrapper."""
    if tokens and not backend.takes_messages:
        return tokens.count
    if server.can_tokenise:
        return lambda prompt: len(server.tokenise(prompt if isinstance(prompt, str) else _messages(prompt)))
    if tokens and tokens.has_template:
        return lambda prompt: tokens.count(
            prompt if isinstance(prompt, str) else tokens.render(_messages(prompt))
        )
    if (tokenizer := backend.loaded_tokenizer) is not None:
        return lambda prompt: len(tokenizer.encode(_text_of(prompt)))
    return None


def _text_of(prompt: Any) -> str:
    return prompt if isinstance(prompt, str) else prompt.prompt


def _messages(prompt: Any) -> list[dict[str, str]]:
    return json.loads(prompt.prompt)


def _of_unknown_back_end(lm: Any) -> Window | None:
    try:
        size, probe = lm.max_length, lm.tok_encode("a")
    except (AttributeError, NotImplementedError):
        return None
    return Window(int(size), lambda text: len(lm.tok_encode(text))) if size and probe else None


def _check_given(given: int, own: int, whose: str, shown: int | None = None) -> None:
    if int(given) > own:
        raise LegalError(
            f"max_length is {shown or given}, but {whose} window is {own} tokens. Lower max_length in "
            "--model_args, or leave it out."
        )


def _unknown_window(cause: str) -> LegalError:
    return LegalError(f"{cause}. Add max_length, in tokens, to --model_args.")


def _from_config(config: Any) -> int | None:
    config = getattr(config, "text_config", None) or config
    return next((size for key in _CONFIG_KEYS if isinstance(size := getattr(config, key, None), int)), None)


def _stretched(config: Any, size: int) -> int:
    """Gives the window under the config's RoPE scaling, which some configs leave out of their own figure."""
    rope = getattr(getattr(config, "text_config", None) or config, "rope_parameters", None) or {}
    if rope.get("rope_type") not in ("yarn", "linear", "dynamic"):
        return size
    return max(size, int((rope.get("original_max_position_embeddings") or size) * (rope.get("factor") or 1)))


def _from_tokenizer(tokenizer: Any) -> int | None:
    return int(tokenizer.model_max_length) if tokenizer.model_max_length < _LARGEST_REAL_WINDOW else None


def stated_window(name: str) -> int | None:
    """Reads the window from the config of a model that is not loaded."""
    return _from_config(load_config(name, {}))


def load_config(name: str, arguments: Mapping[str, Any]) -> Any:
    """Reads a model's config without its weights. Gives None if it cannot be read."""
    from transformers import AutoConfig

    with suppress(OSError, ValueError):
        return AutoConfig.from_pretrained(
            name,
            revision=arguments.get("revision", "main"),
            trust_remote_code=arguments.get("trust_remote_code", False),
        )
    return None
