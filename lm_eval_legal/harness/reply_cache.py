"""Stores the pack's replies in `--use_cache`, under keys that hold the model. The harness's key leaves it out."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from typing import Any

import msgspec

from lm_eval_legal.harness.backend import Backend, Engine, describe
from lm_eval_legal.harness.patches import prefix_cache_keys
from lm_eval_legal.protocol.identity import (
    SPEED_ARGUMENTS,
    Identity,
    file_times,
    public_arguments,
    without_secrets,
)
from lm_eval_legal.protocol.model import Ending, Reply
from lm_eval_legal.protocol.plan import Request
from lm_eval_legal.text import digest, sha256

_SAMPLED_VALUES = 1024
# It is part of each key, so a reply of another format is never read.
_FORMAT = 1


def identity_of(backend: Backend) -> Identity:
    """Gives the model of a run. One that was loaded by the caller goes by the weights in memory."""
    identity = Identity.of(backend.arguments)
    is_named = backend.knows_all_arguments and isinstance(backend.arguments.get("pretrained"), str)
    if backend.engine is Engine.TRANSFORMERS and not is_named and hasattr(backend.lm.model, "state_dict"):
        model = backend.lm.model
        name = identity.name or getattr(model, "name_or_path", None) or type(model).__name__
        return Identity(
            public_arguments({"pretrained": name}) | identity.arguments, sha256(_sampled_weights(model))[:8]
        )
    return identity


def _model_key(backend: Backend, identity: Identity) -> str:
    """Gives the identity, with all else that may change a reply and must not be published."""
    others = {
        name: value
        for name, value in without_secrets(dict(backend.arguments)).items()
        # A model or tokenizer in memory has no stable text.
        if name not in SPEED_ARGUMENTS and isinstance(value, str | int | float | list | dict)
    }
    loaded = getattr(backend.lm, "model", None) if backend.engine is Engine.TRANSFORMERS else None
    settings = [getattr(loaded, name, None) for name in ("config", "generation_config", "dtype")]
    return digest(
        [
            backend.name,
            asdict(identity),
            others,
            file_times(backend.arguments),
            backend.add_bos_token,
            settings,
        ]
    )


def key_all_by_model(lm: Any, cache_hook: Any) -> None:
    """Adds the model to the keys of other tasks too. The pack's own back ends do this."""
    if cache_hook.dbdict is not None:
        backend = describe(lm, {}, knows_all_arguments=True, is_cached=True)
        prefix_cache_keys(cache_hook.dbdict, _model_key(backend, identity_of(backend)))


class ReplyCache:
    """Holds replies in the harness's store. Without a store, it holds nothing."""

    def __init__(self, store: Any, backend: Backend, identity: Identity) -> None:
        self._store, self._backend, self._identity = store, backend, identity

    def get(self, request: Request) -> Reply | None:
        stored = self._store.get(self._key(request)) if self._holds(request) else None
        return stored and msgspec.convert(stored, Reply)

    def put(self, request: Request, reply: Reply) -> None:
        if self._holds(request) and reply.ending is not Ending.FAILED:
            self._store[self._key(request)] = msgspec.to_builtins(reply)

    def commit(self) -> None:
        if self._store is not None:
            self._store.commit()

    def _holds(self, request: Request) -> bool:
        return self._store is not None and not request.generation.get("do_sample")

    def _key(self, request: Request) -> str:
        content = [self._model, request.plan.model.template, request.prompt, request.generation]
        return f"legal-{_FORMAT}:{digest(content, 64)}"

    @cached_property
    def _model(self) -> str:
        return _model_key(self._backend, self._identity)


def _sampled_weights(model: Any) -> Iterator[bytes]:
    """Yields evenly spaced values of each tensor, in a form that is the same on every device."""
    for tensor in model.state_dict().values():
        # Offloaded weights have no values, and under tensor parallelism a process has only its part.
        if hasattr(tensor, "flatten") and not tensor.is_meta:
            values = (tensor.to_local() if hasattr(tensor, "to_local") else tensor).flatten()
            yield values[:: len(values) // _SAMPLED_VALUES + 1].float().cpu().numpy().tobytes()
