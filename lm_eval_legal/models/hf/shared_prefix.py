"""Attention over one copy of a shared prefix and each row's own tokens.

The model sees one packed sequence per step: a token for each running row, then the whole own text of any
new rows. Keys and values are kept here, so that neither the prefix nor a growing cache is ever copied per row.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

_NAME = "legal_shared_prefix"
_CURRENT: ContextVar["SharedPrefixCache"] = ContextVar(_NAME)


@dataclass
class _Layer:
    """The cache of one layer, with keys at index 0 and values at 1."""

    prefix: list[torch.Tensor]  # heads × tokens × size
    own: list[torch.Tensor]  # rows × heads × tokens × size


class SharedPrefixCache:
    def __init__(self, model: Any, prefix: np.ndarray, rows: int, row_tokens: int) -> None:
        self._model, self._rows, self._row_tokens = model, rows, row_tokens
        self._layers: dict[torch.nn.Module, _Layer] = {}
        self._lengths: list[int] = []
        self._new: list[int] = []
        self._prefix_tokens = len(prefix)
        if len(prefix):
            self._forward(prefix, np.arange(len(prefix)), [0])

    def step(self, last_tokens: Sequence[int], new_rows: Sequence[np.ndarray]) -> torch.Tensor:
        """Gives the next logits of the running rows, then of the new ones, which run from now on."""
        running = len(self._lengths)
        self._new = [len(row) for row in new_rows]
        self._at = torch.tensor(self._lengths, dtype=torch.long, device=self._model.device)
        self._slots = torch.arange(running, device=self._at.device)
        self._unwritten = (
            torch.arange(max(self._lengths, default=0) + 1, device=self._at.device) > self._at[:, None]
        )
        logits = self._forward(
            np.concatenate([last_tokens, *new_rows]),
            np.concatenate([self._lengths, *map(np.arange, self._new)]) + self._prefix_tokens,
            [end - 1 for end in accumulate([1] * running + self._new)],
        )
        self._lengths = [length + 1 for length in self._lengths] + self._new
        return logits

    def remove(self, row: int) -> None:
        """Removes a row, and moves the last one to its place."""
        length = self._lengths.pop()
        if row < (last := len(self._lengths)):
            self._lengths[row] = length
            for layer in self._layers.values():
                for own in layer.own:
                    own[row, :, :length] = own[last, :, :length]

    def _forward(self, tokens: np.ndarray, positions: np.ndarray, keep: list[int]) -> torch.Tensor:
        def tensor(values: Any) -> torch.Tensor:
            return torch.as_tensor(values, dtype=torch.long, device=self._model.device)

        current = _CURRENT.set(self)
        try:
            output = self._model(
                input_ids=tensor(tokens)[None],
                position_ids=tensor(positions)[None],
                use_cache=False,
                logits_to_keep=tensor(keep),
            )
        finally:
            _CURRENT.reset(current)
        return output.logits[0].float()

    def attend(
        self, module: torch.nn.Module, query: torch.Tensor, states: list[torch.Tensor], scale: float
    ) -> torch.Tensor:
        """Takes heads × tokens × size, and gives tokens × heads × size."""
        if module not in self._layers:
            self._layers[module] = self._new_layer(states)
            if self._prefix_tokens:
                return _causal(query, states, scale)
        layer, running = self._layers[module], len(self._lengths)
        outputs = [self._decode(layer, query[:, :running], states, scale)] if running else []
        start = running
        for row, length in enumerate(self._new, start=running):
            own = [state[:, start : start + length] for state in states]
            for cache, state in zip(layer.own, own, strict=True):
                cache[row, :, :length] = state
            whole = [
                torch.cat([shared.to(state.dtype), state], dim=1)
                for shared, state in zip(layer.prefix, own, strict=True)
            ]
            outputs.append(_causal(query[:, start : start + length], whole, scale))
            start += length
        return torch.cat(outputs)

    def _new_layer(self, states: list[torch.Tensor]) -> _Layer:
        dtype = cache_dtype(states[0].device, states[0].dtype)
        return _Layer(
            [state[:, : self._prefix_tokens].to(dtype).contiguous() for state in states],
            [
                state.new_zeros(self._rows, len(state), self._row_tokens, state.shape[2], dtype=dtype)
                for state in states
            ],
        )

    def _decode(
        self, layer: _Layer, query: torch.Tensor, states: list[torch.Tensor], scale: float
    ) -> torch.Tensor:
        """Attends for one new token of each row. All rows read the prefix in one matrix product."""
        rows = query.shape[1]
        groups, device = len(states[0]), query.device
        unwritten = self._unwritten.to(device)
        for cache, state in zip(layer.own, states, strict=True):
            cache[self._slots.to(device), :, self._at.to(device)] = (
                state[:, :rows].transpose(0, 1).to(cache.dtype)
            )
        keys, values = (cache[:rows, :, : unwritten.shape[1]].flatten(0, 1) for cache in layer.own)
        by_group = query.to(keys.dtype).unflatten(0, (groups, -1))  # groups × heads of a group × rows × size
        shared = _scores(by_group.flatten(1, 2), layer.prefix[0]).unflatten(1, (-1, rows)).permute(2, 0, 1, 3)
        own = _scores(by_group.permute(2, 0, 1, 3).flatten(0, 1), keys).unflatten(0, (rows, groups))
        scores = torch.cat([shared, own.masked_fill_(unwritten[:, None, None], -torch.inf)], dim=-1)
        weights = scores.mul_(scale).softmax(-1).to(values.dtype)
        on_prefix, on_own = weights.split([self._prefix_tokens, unwritten.shape[1]], dim=-1)
        from_prefix = on_prefix.transpose(0, 1).flatten(1, 2) @ layer.prefix[1]
        from_own = (on_own.flatten(0, 1) @ values).unflatten(0, (rows, groups))
        output = from_prefix.unflatten(1, (rows, -1)).transpose(0, 1) + from_own
        return output.flatten(1, 2).to(query.dtype)


def cache_dtype(device: torch.device, dtype: torch.dtype) -> torch.dtype:
    """Chooses the cache's type. Only CUDA can make float32 scores from half-precision keys."""
    return dtype if device.type == "cuda" else torch.float32


def _scores(queries: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
    if keys.dtype == torch.float32:
        return torch.bmm(queries, keys.mT)
    return torch.bmm(queries, keys.mT, out_dtype=torch.float32)


def _causal(query: torch.Tensor, states: list[torch.Tensor], scale: float) -> torch.Tensor:
    """Attends causally. The queries are the last of the tokens that the keys belong to."""
    keys, values = states
    before = keys.shape[1] - query.shape[1]
    query, keys, values = query[None], keys[None], values[None]
    if not before or query.device.type != "cpu" or keys.shape != values.shape:
        mask = causal_lower_right(query.shape[2], keys.shape[2])
        output = scaled_dot_product_attention(query, keys, values, mask, scale=scale, enable_gqa=True)
        return output[0].transpose(0, 1)
    # On a CPU that mask would be written out, and the tokens that it hides paid for. The kernel behind it needs none
    # for either part, and gives the logarithm of each part's total weight.
    kernel = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    shared, shared_weight = kernel(query, keys[:, :, :before], values[:, :, :before], scale=scale)
    own, own_weight = kernel(query, keys[:, :, before:], values[:, :, before:], is_causal=True, scale=scale)
    share = torch.sigmoid(shared_weight - own_weight)[..., None]
    return torch.lerp(own.float(), shared.float(), share)[0].transpose(0, 1).to(query.dtype)


def _attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    scaling: float | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    if attention_mask is not None or any(
        options.get(name) is not None for name in ("sliding_window", "softcap", "s_aux")
    ):
        raise NotImplementedError("not plain causal attention")
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    # Under autocast, rotary embeddings leave queries and keys wider than values.
    states = [key[0].to(value.dtype), value[0]]
    with torch.autocast(query.device.type, enabled=False):
        return _CURRENT.get().attend(module, query[0].to(value.dtype), states, scale)[None], None


AttentionInterface.register(_NAME, _attention)


@contextmanager
def shared_attention(model: Any) -> Iterator[None]:
    usual = model.config._attn_implementation
    model.set_attn_implementation(_NAME)
    try:
        yield
    finally:
        model.set_attn_implementation(usual)


def can_share_prefix(model: Any) -> bool:
    """Tells by a trial whether sharing works. The config rules out what shows only on long texts."""
    config = model.config.get_text_config()
    layers = set(getattr(config, "layer_types", None) or ())
    windowed = layers != {"full_attention"} if layers else getattr(config, "sliding_window", None)
    rope = str(getattr(config, "rope_parameters", ""))
    by_length = "dynamic" in rope or "longrope" in rope
    if windowed or by_length or not getattr(model, "_supports_attention_backend", False):
        return False
    tokens = np.arange(10, 26)
    expected = model(input_ids=torch.as_tensor(tokens, device=model.device)[None]).logits[0, -1].float()
    try:
        with shared_attention(model):
            cache = SharedPrefixCache(model, tokens[:10], rows=2, row_tokens=8)
            cache.step([], [tokens[:3], tokens[10:-1]])
            actual = cache.step([10, tokens[-1]], [])[1]
    except (AttributeError, NotImplementedError, TypeError, ValueError, RuntimeError, IndexError):
        return False
    tolerance = (
        1e-3 if model.dtype == torch.float32 and not torch.is_autocast_enabled(model.device.type) else 0.2
    )
    return bool((actual - expected).std() <= tolerance * expected.std())
