"""Attention over one copy of a shared prefix and each row's own tokens.

The model sees one packed sequence per step: the feed of each running row, then the whole own text of any
new rows. Keys and values are kept here, so that neither the prefix nor a growing cache is ever copied per row.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from lm_eval_legal.models.hf.rows import Feed
from lm_eval_legal.protocol.tokens import Ids

_NAME = "legal_shared_prefix"
_CURRENT: ContextVar["SharedPrefixCache"] = ContextVar(_NAME)
# The kernel behind scaled_dot_product_attention, which also gives the total weight of the keys.
_CPU_KERNEL = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu


@dataclass
class _Layer:
    """The cache of one layer, with keys at index 0 and values at 1."""

    prefix: list[torch.Tensor]  # heads × tokens × size
    own: list[torch.Tensor]  # rows × heads × tokens × size


class _Fed(NamedTuple):
    """The tokens that the running rows feed in one step."""

    # Each token's row, its place in that row's feed, and its place in that row's cache.
    rows: torch.Tensor
    offsets: torch.Tensor
    slots: torch.Tensor
    # rows × offsets × slots, with -inf where a token must not see a slot.
    mask: torch.Tensor

    @classmethod
    def of(cls, feeds: Sequence[Feed], lengths: Sequence[int], device: torch.device) -> "_Fed":
        sizes = [len(feed.tokens) for feed in feeds]
        rows, offsets = np.repeat(np.arange(len(feeds)), sizes), np.concatenate(list(map(np.arange, sizes)))
        slots = np.array(lengths)[rows] + offsets
        hidden = np.arange(slots.max() + 1) > slots[:, None]
        for feed, start, length in zip(feeds, accumulate([0, *sizes]), lengths, strict=False):
            if feed.paths:
                hidden[start : start + len(feed.paths), length : length + len(feed.paths)] = ~_ancestry(
                    feed.paths
                )
        mask = np.zeros((len(feeds), max(sizes), hidden.shape[1]), np.float32)
        mask[rows, offsets] = np.where(hidden, -np.inf, 0)
        return cls(*(torch.as_tensor(values, device=device) for values in (rows, offsets, slots, mask)))


def _ancestry(paths: Sequence[Ids]) -> np.ndarray:
    """Tells for each node of a tree which nodes lead to it, itself included."""
    place, sees = {path: number for number, path in enumerate(paths)}, np.eye(len(paths), dtype=bool)
    for number, path in enumerate(paths[1:], start=1):
        sees[number] |= sees[place[path[:-1]]]
    return sees


class SharedPrefixCache:
    def __init__(self, model: Any, prefix: np.ndarray, rows: int, row_tokens: int) -> None:
        self._model, self._rows, self._row_tokens = model, rows, row_tokens
        self._layers: dict[torch.nn.Module, _Layer] = {}
        self._lengths: list[int] = []
        self._new: list[int] = []
        self._prefix_tokens = len(prefix)
        self._fed: _Fed | None = None
        if len(prefix):
            self._forward(prefix, np.arange(len(prefix)), [])

    def step(self, feeds: Sequence[Feed], new_rows: Sequence[np.ndarray]) -> torch.Tensor:
        """Gives the logits that the running rows want. The new rows are read, and run from the next step on."""
        sizes = [len(feed.tokens) for feed in feeds]
        starts = [0, *accumulate(sizes)]
        self._new = [len(row) for row in new_rows]
        self._fed = _Fed.of(feeds, self._lengths, self._model.device) if feeds else None
        tokens = np.concatenate([*(feed.tokens for feed in feeds), *new_rows])
        depths = [
            length + np.array(list(map(len, feed.paths)) if feed.paths else range(len(feed.tokens)))
            for feed, length in zip(feeds, self._lengths, strict=True)
        ]
        positions = np.concatenate([*depths, *map(np.arange, self._new)]) + self._prefix_tokens
        wanted = [start + place for start, feed in zip(starts, feeds, strict=False) for place in feed.wanted]
        logits = self._forward(tokens, positions, wanted) if len(tokens) else torch.empty(0, 1)
        self._lengths += self._new
        return logits

    def keep(self, row: int, count: int) -> None:
        """Keeps so many of the tokens that a row has just fed. The next step writes over the others."""
        self._lengths[row] += count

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
        layer, start = self._layers[module], len(self._fed.rows) if self._fed else 0
        outputs = [_attend_running(layer, self._fed, query[:, :start], states, scale)] if self._fed else []
        for row, length in enumerate(self._new, start=len(self._lengths)):
            if not length:
                continue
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


def _attend_running(
    layer: _Layer, fed: _Fed, query: torch.Tensor, states: list[torch.Tensor], scale: float
) -> torch.Tensor:
    """Attends for the fed tokens. All read the prefix together, and each reads its own row."""
    rows, offsets, slots, mask = (
        one.to(query.device) for one in (fed.rows, fed.offsets, fed.slots, fed.mask)
    )
    for cache, state in zip(layer.own, states, strict=True):
        cache[rows, :, slots] = state[:, : len(rows)].transpose(0, 1).to(cache.dtype)
    row_count, longest_feed, width = mask.shape
    keys, values = (cache[:row_count, :, :width] for cache in layer.own)
    # groups × tokens × heads of a group × size. The heads of a group go in as more queries on its keys.
    queries = query.to(keys.dtype).unflatten(0, (len(states[0]), -1)).transpose(1, 2)
    groups, _, heads, size = queries.shape
    padded = queries.new_zeros(row_count, groups, longest_feed, heads, size)
    padded[rows, :, offsets] = queries.transpose(0, 1)
    of_rows = _attend_part(
        padded.flatten(2, 3), keys, values, scale, mask.repeat_interleave(heads, 1)[:, None]
    )
    own = _Part(*(one.unflatten(2, (-1, heads))[rows, :, offsets] for one in of_rows))
    if not layer.prefix[0].shape[1]:
        return own.output.flatten(1, 2).to(query.dtype)
    of_prefix = _attend_part(queries.flatten(1, 2)[None], layer.prefix[0][None], layer.prefix[1][None], scale)
    shared = _Part(*(one[0].unflatten(1, (-1, heads)).transpose(0, 1) for one in of_prefix))
    return _merged(shared, own).flatten(1, 2).to(query.dtype)


class _Part(NamedTuple):
    """Attention over some of the keys."""

    output: torch.Tensor
    # The logarithm of the total weight of these keys, before it is scaled to 1.
    weight: torch.Tensor


def _attend_part(
    queries: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    scale: float,
    mask: torch.Tensor | None = None,
) -> _Part:
    """Takes rows × heads × tokens × size, and a mask that is added to the scores."""
    if _has_cpu_kernel(keys, values):
        return _Part(*_CPU_KERNEL(queries, keys, values, attn_mask=mask, scale=scale))
    scores = _scores(queries.flatten(0, 1), keys.flatten(0, 1)).unflatten(0, keys.shape[:2]).mul_(scale)
    if mask is not None:
        scores += mask
    return _Part(scores.softmax(-1).to(values.dtype) @ values, scores.logsumexp(-1))


def _merged(first: _Part, second: _Part) -> torch.Tensor:
    share = torch.sigmoid(first.weight - second.weight)[..., None]
    return torch.lerp(second.output.float(), first.output.float(), share)


def _has_cpu_kernel(keys: torch.Tensor, values: torch.Tensor) -> bool:
    return keys.device.type == "cpu" and keys.shape == values.shape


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
    if not before or not _has_cpu_kernel(keys, values):
        mask = causal_lower_right(query.shape[2], keys.shape[2])
        output = scaled_dot_product_attention(query, keys, values, mask, scale=scale, enable_gqa=True)
        return output[0].transpose(0, 1)
    # On a CPU that mask would be written out, and the tokens that it hides paid for. Neither part needs one.
    shared = _CPU_KERNEL(query, keys[:, :, :before], values[:, :, :before], scale=scale)
    own = _CPU_KERNEL(query, keys[:, :, before:], values[:, :, before:], is_causal=True, scale=scale)
    return _merged(_Part(*shared), _Part(*own))[0].transpose(0, 1).to(query.dtype)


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


def can_pack(model: Any) -> bool:
    """Tells by a trial whether this attention gives the model's own logits."""
    # These show only on long texts.
    config = model.config.get_text_config()
    layers = set(getattr(config, "layer_types", None) or ())
    windowed = layers != {"full_attention"} if layers else getattr(config, "sliding_window", None)
    rope = str(getattr(config, "rope_parameters", ""))
    by_length = "dynamic" in rope or "longrope" in rope or getattr(config, "attn_temperature_tuning", False)
    if windowed or by_length or not getattr(model, "_supports_attention_backend", False):
        return False
    tokens = np.arange(10, 26)
    expected = model(input_ids=torch.as_tensor(tokens, device=model.device)[None]).logits[0, -1].float()
    try:
        with shared_attention(model):
            cache = SharedPrefixCache(model, tokens[:10], rows=2, row_tokens=8)
            cache.step([], [tokens[:3], tokens[10:-2]])
            tree = Feed([tokens[-2], 10, tokens[-1]], wanted=[2], paths=[(), (10,), (tokens[-1],)])
            actual = cache.step([Feed([10], [0]), tree], [])[1]
    except (AttributeError, NotImplementedError, TypeError, ValueError, RuntimeError, IndexError):
        return False
    is_exact = model.dtype == torch.float32 and not torch.is_autocast_enabled(model.device.type)
    return bool((actual - expected).std() <= (1e-3 if is_exact else 0.2) * expected.std())
