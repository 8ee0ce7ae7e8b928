"""Two ways to run rows to their end, each within a budget of memory. Both read the shared prefix once."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from transformers import RepetitionPenaltyLogitsProcessor

from lm_eval_legal.io.memory import available_memory
from lm_eval_legal.models.hf.model_cache import Reader, Sharing, State
from lm_eval_legal.models.hf.rows import Feed, Row, SearchRow, WritingRow
from lm_eval_legal.models.hf.shared_prefix import SharedPrefixCache, cache_dtype, shared_attention
from lm_eval_legal.models.search import ROUND_NODES, leaves
from lm_eval_legal.protocol.tokens import Ids

# Prompt tokens in one forward pass. A GPU needs many to be busy; a CPU is fastest with few.
_STEP_TOKENS = {"cuda": 16384, "cpu": 1024}
# Rows that search at once. Each feeds some hundred tokens and takes all their logits.
_SEARCHING_ROWS = {"cuda": 8, "cpu": 1}
# The most drafted tokens of a row. Every row is padded to the longest, so it gets more only among few rows.
_ROW_DRAFT, _STEP_DRAFT = 12, 64
_MOST_CPU_CACHE_BYTES = 4 * 2**30


def cache_budget(model: Any) -> int:
    """Gives how many tokens' keys and values may be held at once."""
    config, device = model.config.get_text_config(), model.device
    # Gemma 4's layers differ in the number and size of their heads.
    layers = getattr(config, "per_layer_config", None) or [config] * config.num_hidden_layers
    values = sum(map(_values_per_token, layers))
    if device.type == "cuda":
        torch.cuda.empty_cache()
        room = torch.cuda.mem_get_info(device)[0] // 2
    else:
        room = min(available_memory() // 4, _MOST_CPU_CACHE_BYTES)
    if (getattr(model, "tp_size", None) or 1) > 1:
        # The processes of one model must make the same batches, or they wait for each other for ever.
        least = torch.tensor(room, device=device)
        torch.distributed.all_reduce(least, torch.distributed.ReduceOp.MIN)
        room = int(least)
    return room // (values * cache_dtype(device, model.dtype).itemsize)


def _values_per_token(layer: Any) -> int:
    heads = getattr(layer, "num_attention_heads", 1)
    size = getattr(layer, "head_dim", None) or layer.hidden_size // heads
    return 2 * (getattr(layer, "num_key_value_heads", None) or heads) * size


def packed(model: Any, rows: Sequence[Row], most_rows: int, penalty: float) -> Iterator[Row]:
    """Runs rows on one copy of the prefix. A finished row's place goes to the next one at once."""
    shared, device = (
        _shared_length([row.prompt for row in rows]),
        "cuda" if model.device.type == "cuda" else "cpu",
    )
    row_tokens = max(len(row.prompt) - shared + row.limit for row in rows)
    if isinstance(rows[0], SearchRow):
        most_rows = min(most_rows, _SEARCHING_ROWS[device])
    places = max(1, min(most_rows, len(rows), (cache_budget(model) - shared) // row_tokens))
    waiting = deque(rows)
    running: list[Row] = []
    with shared_attention(model):
        cache = SharedPrefixCache(model, rows[0].prompt[:shared], places, row_tokens)
        while waiting or running:
            most_drafted = max(_ROW_DRAFT, _STEP_DRAFT // (len(running) or 1)) if penalty == 1 else 0
            fed, feeds = list(running), [row.feed(most_drafted) for row in running]
            new: list[np.ndarray] = []
            while waiting and len(running) < places and sum(map(len, new)) < _STEP_TOKENS[device]:
                running.append(waiting.popleft())
                new.append(running[-1].prompt[shared:-1])
            logits = cache.step(feeds, new)
            for place, count in enumerate(
                _hand_out(fed, [len(feed.wanted) for feed in feeds], logits, penalty)
            ):
                cache.keep(place, count)
            for place in reversed(range(len(fed))):
                if running[place].done:
                    yield running[place]
                    cache.remove(place)
                    running[place] = running[-1]
                    running.pop()


def on_model_cache(
    model: Any, sharing: Sharing, rows: Sequence[Row], most_rows: int, penalty: float
) -> Iterator[Row]:
    """Runs rows on copies of the prefix, in the model's own cache. Each prompt is read alone, without padding."""
    for manner, alike in groupby(rows, lambda row: manner_of(model, sharing, row)):
        reader, own = Reader(model, *manner), list(alike)
        shared = _shared_length([row.prompt for row in own]) if reader.sharing >= Sharing.COPY else 0
        prefix = reader.read(State([[]]), own[0].prompt[:shared].tolist())
        # A step copies the keys and values.
        fitting = max(1, cache_budget(model) // (2 * max(len(row.prompt) + row.limit for row in own)))
        size = min(most_rows, fitting) if reader.sharing.joins else 1
        if isinstance(own[0], SearchRow):
            for row in own:
                state = _read_prompt(model, reader, prefix, row)
                while not row.done:
                    row.take([], _tree_logits(reader, state, row.feed(), size))
                yield row
            continue
        for start in range(0, len(own), size):
            batch = [row for row in own[start : start + size] if isinstance(row, WritingRow)]
            state = reader.joined([_read_prompt(model, reader, prefix, row) for row in batch])
            yield from _write(reader, state, batch, penalty)


def manner_of(model: Any, sharing: Sharing, row: Row) -> tuple[Sharing, int]:
    """Gives the arguments of a row's reader. Some models treat each token by the length of the whole text."""
    config, length = model.config.get_text_config(), len(row.prompt) + row.longest
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope" and length > (short := rope["original_max_position_embeddings"]):
        return (sharing, short) if len(row.prompt) > short else (Sharing.NONE, 0)
    if rope.get("rope_type") == "dynamic" and length > config.max_position_embeddings:
        return Sharing.NONE, 0
    if getattr(config, "attn_temperature_tuning", False) and length >= config.floor_scale:
        return min(sharing, Sharing.COPY), 0  # Llama 4 would count the padding as text.
    return sharing, 0


def _read_prompt(model: Any, reader: Reader, prefix: State, row: Row) -> State:
    if model.config.is_encoder_decoder:
        return reader.encode(row.prompt[:-1].tolist())
    return reader.read(prefix, row.prompt[len(prefix.texts[0]) : -1].tolist())


def _write(reader: Reader, state: State, rows: list[WritingRow], penalty: float) -> Iterator[Row]:
    """Runs a batch to its end. Each step reads as many tokens as every row has ready."""
    while rows:
        width = min(len(row.unread) for row in rows)
        state, logits = reader.step(state, [row.feed().tokens[:width] for row in rows], kept=1)
        asking = [place for place, row in enumerate(rows) if len(row.unread) == width]
        for row in rows:
            row.unread = row.unread[width:]
        _hand_out([rows[place] for place in asking], [1] * len(asking), logits[asking, 0], penalty)
        left = [place for place, row in enumerate(rows) if not row.done]
        yield from (row for row in rows if row.done)
        if 0 < len(left) < len(rows):
            state = reader.only(state, left)
        rows = [rows[place] for place in left]


def _tree_logits(reader: Reader, state: State, feed: Feed, most_branches: int) -> torch.Tensor:
    """Reads each branch of a tree as a row of its own, padded on the right."""
    assert feed.paths
    wanted: dict[Ids, Any] = {feed.paths[place]: None for place in feed.wanted}
    branches = leaves(list(wanted))
    while branches:
        width = len(branches[0]) + 1
        size = max(1, min(most_branches, 2 * ROUND_NODES // width))
        batch, branches = branches[:size], branches[size:]
        tokens = [[feed.tokens[0], *branch] + [0] * (width - 1 - len(branch)) for branch in batch]
        _, logits = reader.step(reader.joined([state] * len(batch)), tokens, kept=width)
        for branch, own in zip(batch, logits, strict=True):
            wanted |= {
                branch[:depth]: own[depth] for depth in range(len(branch) + 1) if branch[:depth] in wanted
            }
    return torch.stack(list(wanted.values()))


def _hand_out(rows: Sequence[Row], counts: list[int], logits: torch.Tensor, penalty: float) -> list[int]:
    """Gives each row its logits, and returns how many tokens each keeps."""
    if not rows:
        return []
    if penalty != 1:
        _penalise_repeats(rows, logits, penalty)
    best, ends = logits.argmax(-1).tolist(), np.cumsum(counts).tolist()
    return [
        row.take(best[end - count : end], logits[end - count : end])
        for row, count, end in zip(rows, counts, ends, strict=True)
    ]


def _penalise_repeats(rows: Sequence[Any], logits: torch.Tensor, penalty: float) -> None:
    seen = [np.concatenate([row.prompt, row.tokens]) for row in rows]
    width = max(map(len, seen))
    # A token that occurs twice is penalised once, so repeating the last one pads a row harmlessly.
    ids = torch.as_tensor(
        np.stack([np.pad(ids, (0, width - len(ids)), "edge") for ids in seen]), dtype=torch.long
    )
    logits.copy_(RepetitionPenaltyLogitsProcessor(float(penalty))(ids.to(logits.device), logits))


def _shared_length(prompts: Sequence[np.ndarray]) -> int:
    """Counts the shared tokens. Each row keeps one of its own, whose logits begin its reply."""
    length = min(map(len, prompts)) - 1
    for prompt in prompts[1:]:
        differing = np.flatnonzero(prompt[:length] != prompts[0][:length])
        length = int(differing[0]) if len(differing) else length
    return length
