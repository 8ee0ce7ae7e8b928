"""Reads with the model's own attention and transformers' own cache, which works for any architecture.

The prefix is read once. Each prompt goes on from a copy of that cache, and such copies are joined into a batch.
"""

import copy
import inspect
from collections.abc import Sequence
from enum import IntEnum
from math import inf
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import pad
from transformers import DynamicCache, cache_utils

# Eager attention holds a score for each pair of a token and one before it.
_READ_TOKENS = 1024
_TRIAL = list(range(10, 22))
_JOINABLE_LAYERS = {
    cache_utils.DynamicLayer,
    cache_utils.DynamicSlidingWindowLayer,
    cache_utils.LinearAttentionLayer,
    cache_utils.LinearAttentionAndFullAttentionLayer,
    cache_utils.LinearAttentionAndSlidingWindowAttentionLayer,
    cache_utils.DummyLayer,
}


class Sharing(IntEnum):
    """What can be done with a model's cache."""

    # Every step reads the whole text again.
    NONE = 0
    # It goes on only one token at a time, as Mamba's does, so each prompt is read whole. Rows can be joined.
    STEPS = 1
    COPY = 2
    JOIN = 3

    @property
    def joins(self) -> bool:
        return self in (Sharing.STEPS, Sharing.JOIN)


class State(NamedTuple):
    """What some rows have read. A shorter row's cache is padded on the left."""

    texts: list[list[int]]
    # The model's cache or, for an encoder-decoder model, the encoder's output.
    cache: Any = None
    # The length of the cache with its padding, where rows have been joined.
    width: int = 0


class Reader:
    """Runs a model. With `far_position`, it reads as part of a text that is at least so long."""

    def __init__(self, model: Any, sharing: Sharing, far_position: int = 0) -> None:
        self._model, self.sharing, self._far_position = model, sharing, far_position
        unwrapped = model.get_base_model() if hasattr(model, "peft_config") else model
        self._arguments = inspect.signature(unwrapped.forward).parameters.keys()

    def read(self, state: State, tokens: Sequence[int]) -> State:
        """Gives the state of one row after more tokens, and leaves the given one as it is."""
        state = self.joined([state])
        size = _READ_TOKENS if self.sharing >= Sharing.COPY else len(tokens) + 1
        for start in range(0, len(tokens), size):
            part = list(tokens[start : start + size])
            state = self.step(state, [part], kept=1)[0] if self.sharing else State([state.texts[0] + part])
        return state

    def encode(self, prompt: Sequence[int]) -> State:
        """Gives the state of an encoder-decoder model before the first token of its reply."""
        return State([[]], self._model.get_encoder()(input_ids=self._tensor([prompt])).last_hidden_state)

    def step(self, state: State, tokens: list[list[int]], kept: int) -> tuple[State, torch.Tensor]:
        """Reads equally many tokens in each row, which uses the state up. Gives the logits of the last `kept`."""
        if self.sharing is Sharing.STEPS and state.cache is not None and len(tokens[0]) > 1:
            each = []
            for column in zip(*tokens, strict=True):
                state, logits = self.step(state, [[token] for token in column], kept=1)
                each.append(logits)
            return state, torch.cat(each[-kept:], dim=1)
        texts = [text + new for text, new in zip(state.texts, tokens, strict=True)]
        if self._model.config.is_encoder_decoder:
            output = self._model(encoder_outputs=(state.cache,), decoder_input_ids=self._tensor(texts))
            return State(texts, state.cache), output.logits[:, -kept:].float()
        if not self.sharing:
            return State(texts), self._model(input_ids=self._tensor(texts)).logits[:, -kept:].float()
        lengths = np.array(list(map(len, texts)))[:, None]
        ids, positions = np.array(tokens), lengths + np.arange(-len(tokens[0]), 0)
        # A last token far away makes the model choose the rotation for long texts. It is taken back.
        extra = int(lengths.max() <= self._far_position)
        if extra:
            ids, positions = (
                np.pad(ids, ((0, 0), (0, 1))),
                np.pad(positions, ((0, 0), (0, 1)), constant_values=self._far_position),
            )
        inputs = {
            "input_ids": self._tensor(ids),
            "position_ids": self._tensor(positions),
            "logits_to_keep": kept + extra,
        }
        width = max(state.width + len(tokens[0]), int(lengths.max()))
        if lengths.min() < width and any(hasattr(layer, "keys") for layer in state.cache.layers):
            inputs["attention_mask"] = self._tensor(np.arange(width) >= width - lengths)
        known = {name: value for name, value in inputs.items() if name in self._arguments}
        output = self._model(**known, cache=state.cache, use_cache=True)
        if extra:
            output.cache.crop(-1)
        return State(texts, output.cache, width), output.logits[:, -kept - extra :][:, :kept].float()

    def joined(self, states: Sequence[State]) -> State:
        """Copies the states of single rows into one batch."""
        texts, caches = [state.texts[0] for state in states], [state.cache for state in states]
        if caches[0] is None:
            return State(texts)
        if self._model.config.is_encoder_decoder:
            return State(texts, torch.cat(caches))
        if not self.sharing.joins:
            return State(texts, copy.deepcopy(caches[0]))
        cache = copy.copy(caches[0])
        cache.layers = list(map(_joined_layer, zip(*(one.layers for one in caches), strict=True)))
        return State(texts, cache, max(map(len, texts)))

    def only(self, state: State, rows: Sequence[int]) -> State:
        """Drops the other rows of a batch."""
        state.cache.reorder_cache(self._tensor(rows))
        return State([state.texts[row] for row in rows], state.cache, state.width)

    def _tensor(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(np.asarray(values), dtype=torch.long, device=self._model.device)


def _joined_layer(layers: Sequence[Any]) -> Any:
    longest = max(layers, key=lambda layer: int(layer.get_seq_length()))
    joined = copy.copy(longest)
    for name, value in vars(longest).items():
        own = [vars(layer)[name] for layer in layers]
        if name in ("keys", "values") and value is not None:
            setattr(joined, name, _left_padded(own))
        elif name in ("conv_states", "recurrent_states"):
            setattr(
                joined,
                name,
                {key: None if value[key] is None else torch.cat([one[key] for one in own]) for key in value},
            )
        else:
            setattr(joined, name, copy.deepcopy(value))
    return joined


def _left_padded(tensors: Sequence[torch.Tensor]) -> torch.Tensor:
    """Joins keys or values. A layer never writes into them, so copies of one row can be views of it."""
    if all(one is tensors[0] for one in tensors):
        return tensors[0].expand(len(tensors), -1, -1, -1)
    width = max(one.shape[2] for one in tensors)
    return torch.cat([pad(one, (0, 0, width - one.shape[2], 0)) for one in tensors])


def sharing_of(model: Any) -> Sharing:
    """Finds by a trial the most that can be done with the cache, while the logits stay the model's own."""
    if model.config.is_encoder_decoder:
        return Sharing.NONE
    expected = model(input_ids=torch.as_tensor([_TRIAL], device=model.device)).logits[0, -1].float()
    errors = {sharing: _error(Reader(model, sharing), expected) for sharing in Sharing if sharing}
    # A token at a time is how the model itself generates, so that shows what rounding alone does.
    is_exact = model.dtype == torch.float32 and not torch.is_autocast_enabled(model.device.type)
    allowed = 1e-3 if is_exact else min(0.2, 0.01 + 3 * errors[Sharing.STEPS])
    return max((sharing for sharing, error in errors.items() if error <= allowed), default=Sharing.NONE)


def _error(reader: Reader, expected: torch.Tensor) -> float:
    """Reads the trial's tokens in parts, beside a longer row if the reader joins rows."""
    try:
        prefix = reader.read(State([[]]), _TRIAL[:6])
        rows = [reader.read(prefix, _TRIAL[6:-3])]
        if reader.sharing.joins:
            layers = {type(layer) for layer in prefix.cache.layers}
            if type(prefix.cache) is not DynamicCache or not layers <= _JOINABLE_LAYERS:
                return inf
            rows.append(reader.read(prefix, _TRIAL[6:]))
        state = reader.joined(rows)
        for part in (_TRIAL[-3:-1], _TRIAL[-1:]):
            state, logits = reader.step(state, [part] * len(rows), kept=1)
    except (AttributeError, NotImplementedError, TypeError, ValueError, RuntimeError, IndexError, KeyError):
        return inf
    return float((logits[0, 0] - expected).std() / expected.std())
