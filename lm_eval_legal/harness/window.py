"""Finds a model's window: from the user, the server, the engine or the model's config. It is never assumed."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from lm_eval_legal.harness.backend import Backend
from lm_eval_legal.harness.server_facts import ServerFacts
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.fitting import Window, most_tokens
from lm_eval_legal.protocol.tokens import Tokens

_CONFIG_KEYS = ("n_positions", "max_position_embeddings", "n_ctx", "max_seq_len", "seq_length")
# transformers writes a far larger number where a tokenizer has no limit.
_LARGEST_REAL_WINDOW = 10**9


def window_of(backend: Backend, tokens: Tokens | None, server: ServerFacts | None) -> Window | None:
    """None where nothing truncates a prompt and nothing can measure it. A server then refuses a long one."""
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
            _load_config(tokenizers_name or backend.lm.model, backend) if is_models_own or not given else None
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
    """The window under the config's RoPE scaling, which some configs leave out of their own figure."""
    rope = getattr(getattr(config, "text_config", None) or config, "rope_parameters", None) or {}
    if rope.get("rope_type") not in ("yarn", "linear", "dynamic"):
        return size
    return max(size, int((rope.get("original_max_position_embeddings") or size) * (rope.get("factor") or 1)))


def _from_tokenizer(tokenizer: Any) -> int | None:
    return int(tokenizer.model_max_length) if tokenizer.model_max_length < _LARGEST_REAL_WINDOW else None


def _load_config(name: str, backend: Backend) -> Any:
    from transformers import AutoConfig

    with suppress(OSError, ValueError):
        return AutoConfig.from_pretrained(
            name,
            revision=backend.arguments.get("revision", "main"),
            trust_remote_code=backend.arguments.get("trust_remote_code", False),
        )
    return None
