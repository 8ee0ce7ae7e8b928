"""Two ways to run rows to their end, each within a budget of tokens. Both take the longest prompt first."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from transformers import LogitsProcessorList, RepetitionPenaltyLogitsProcessor

from lm_eval_legal.io.memory import available_memory
from lm_eval_legal.models.hf.rows import Row
from lm_eval_legal.models.hf.shared_prefix import SharedPrefixCache, cache_dtype, shared_attention

# Prompt tokens in one forward pass. A GPU needs many to be busy; a CPU is fastest with few.
_STEP_TOKENS = {"cuda": 16384, "cpu": 1024}
_PADDED_BATCH_TOKENS = {"cuda": 65536, "cpu": 2048}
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


def with_shared_prefix(model: Any, rows: Sequence[Row], most_rows: int, penalty: float) -> Iterator[Row]:
    """Continuous batching: a finished row's place goes to the next one at once."""
    shared = _shared_length([row.prompt for row in rows])
    row_tokens = max(len(row.prompt) - shared + row.limit for row in rows)
    places = max(1, min(most_rows, len(rows), (cache_budget(model) - shared) // row_tokens))
    step_tokens = min(_STEP_TOKENS.get(model.device.type, _STEP_TOKENS["cpu"]), places * row_tokens)
    waiting = deque(rows)
    running: list[Row] = []
    with shared_attention(model):
        cache = SharedPrefixCache(model, rows[0].prompt[:shared], places, row_tokens)
        while waiting or running:
            last_tokens = [row.tokens[-1] for row in running]
            new: list[np.ndarray] = []
            while waiting and len(running) < places and sum(map(len, new)) < step_tokens:
                running.append(waiting.popleft())
                new.append(running[-1].prompt[shared:])
            logits = cache.step(last_tokens, new)
            if penalty != 1:
                _penalise_repeats(running, logits, penalty)
            _advance(running, logits)
            for place in reversed(range(len(running))):
                if running[place].done:
                    yield running[place]
                    cache.remove(place)
                    running[place] = running[-1]
                    running.pop()


def with_generate(lm: Any, rows: Sequence[Row], most_rows: int, options: dict[str, Any]) -> Iterator[Row]:
    """Runs left-padded batches through `generate`, which works for any model."""
    model, pad = lm.model, lm.tokenizer.pad_token_id
    budget = min(
        _PADDED_BATCH_TOKENS.get(model.device.type, _PADDED_BATCH_TOKENS["cpu"]), cache_budget(model)
    )
    if getattr(model, "_is_stateful", False):
        most_rows = 1  # Padding would enter the state.
    while rows:
        width = len(rows[0].prompt)
        size = max(1, min(most_rows, budget // (width + rows[0].limit)))
        batch, rows = rows[:size], rows[size:]
        context = np.stack(
            [np.pad(row.prompt, (width - len(row.prompt), 0), constant_values=pad) for row in batch]
        )
        mask = np.arange(width) >= np.array([[width - len(row.prompt)] for row in batch])
        lm._model_generate(
            torch.as_tensor(context, dtype=torch.long, device=lm.device),
            attention_mask=torch.as_tensor(mask, dtype=torch.long, device=lm.device),
            max_length=width + max(row.limit for row in batch) + 1,
            stop=[],
            logits_processor=LogitsProcessorList([partial(_steer, batch)]),
            **options | {"num_beams": 1, "max_new_tokens": None, "eos_token_id": list(batch[0].end_tokens)},
        )
        yield from batch


def _steer(rows: Sequence[Row], input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
    """Leaves `generate` one choice per row: the row's own, or the end token once it is done."""
    chosen = torch.tensor(_advance(rows, scores), device=scores.device)
    return torch.full_like(scores, -torch.inf).scatter_(1, chosen[:, None], 0)


def _advance(rows: Sequence[Row], logits: torch.Tensor) -> list[int]:
    on_host = cache(lambda: logits.float().cpu().numpy())

    def of_row(place: int) -> np.ndarray:
        return on_host()[place]

    return [
        next(iter(row.end_tokens)) if row.done else row.advance(best, partial(of_row, place))
        for place, (row, best) in enumerate(zip(rows, logits.argmax(-1).tolist(), strict=True))
    ]


def _penalise_repeats(rows: Sequence[Row], logits: torch.Tensor, penalty: float) -> None:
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
