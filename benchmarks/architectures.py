"""Counts the prompt tokens that a back end computes, on small random models of today's architectures."""

from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from os.path import commonprefix
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from generation import Row, Work, load_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

_SHAPE = {
    **{"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "head_dim": 64},
    **{"num_attention_heads": 2, "num_key_value_heads": 1, "max_position_embeddings": 16384},
}
_SLIDING = {"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 512}
# In this shape a block of vLLM's cache has some hundred tokens, as it has for the real models.
_HYBRID = {
    "layer_types": ["linear_attention", "full_attention"],
    **{"linear_num_key_heads": 2, "linear_num_value_heads": 2},
}
_EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 64}
ARCHITECTURES: dict[str, dict[str, Any]] = {
    "gemma3_text": _SLIDING,
    "qwen3_5_text": _HYBRID,
    "qwen3_next": _HYBRID | _EXPERTS,
    "qwen3_moe": _EXPERTS,
    "gpt_oss": _SLIDING | {"num_local_experts": 4, "num_experts_per_tok": 2},
    "llama4_text": {"num_local_experts": 2, "intermediate_size_mlp": 64, "no_rope_layers": [1, 0]},
}


def architectures(_: Any, options: Namespace, data_dir: Path) -> Iterator[Row]:
    for name in options.architectures:
        # A process has room for one vLLM engine.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            free, constrained = pool.submit(_over_the_least, name, options, data_dir).result()
        yield (
            f"Prompt tokens over the least on {name}, free and constrained",
            f"{free:.2f}×, {constrained:.2f}×",
        )


def _over_the_least(name: str, options: Namespace, data_dir: Path) -> list[float]:
    tokenizer, folder = AutoTokenizer.from_pretrained(options.model), data_dir / name
    ids = {
        "vocab_size": len(tokenizer),
        "bos_token_id": 1,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": 2,
    }
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(
        AutoConfig.for_model(name, **_SHAPE | ARCHITECTURES[name] | ids)
    ).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    # Random weights never answer, and without a limit of the user's each law would be asked about again.
    options = Namespace(**vars(options) | {"model": str(folder), "random_8b": False, "reply_tokens": 100})
    lm = load_model(options)
    work, ratios = Work(lm, options, data_dir, f"multieurlex_{options.language}"), []
    for decoding in ("free", "constrained"):
        computed: list[int] = []
        with _counting(lm, options.backend, computed):
            prompts = work.time(legal_decoding=decoding).prompts
        least = sum(map(len, prompts)) - (len(prompts) - 1) * len(commonprefix(prompts))
        ratios.append(sum(computed) / least)
    return ratios


def _counting(lm: Any, backend: str, computed: list[int]) -> Any:
    if backend == "vllm":
        from lm_eval_legal.models.vllm.engines import Engine

        def step(engine: Any, stock: Any = Engine._step) -> Any:
            outputs = stock(engine)
            computed.extend(len(one.prompt_token_ids) - one.num_cached_tokens for one in outputs)
            return outputs

        return patch.object(Engine, "_step", step)
    from lm_eval_legal.models.hf.model_cache import Reader
    from lm_eval_legal.models.hf.shared_prefix import SharedPrefixCache

    def read(reader: Any, state: Any, tokens: Any, stock: Any = Reader.read) -> Any:
        computed.append(len(tokens))
        return stock(reader, state, tokens)

    def forward(cache: Any, tokens: Any, *rest: Any, stock: Any = SharedPrefixCache._forward) -> Any:
        computed.append(len(tokens) - (len(cache._fed.rows) if cache._fed else 0))
        return stock(cache, tokens, *rest)

    return (
        patch.object(SharedPrefixCache, "_forward", forward)
        if lm._can_pack
        else patch.object(Reader, "read", read)
    )
