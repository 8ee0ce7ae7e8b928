"""Starts a vLLM engine for one test of `test_vllm.py`, and prints what came of it."""

import copy
import json
import sys

import numpy as np
import torch
from lm_eval.models.vllm_causallms import VLLM
from support import docs, run, scores
from tiny_models import least_tokens

from lm_eval_legal.models.vllm import LegalVLLM

ENGINE = {"dtype": "float32", "enforce_eager": True, "gpu_memory_utilization": 0.2}
CONSTRAINED, LIKELIHOOD = {"decoding": "constrained"}, {"decoding": "likelihood"}


def watch(lm):
    finished, engine = {}, lm.model.llm_engine
    step = engine.step

    def watched():
        outputs = step()
        finished.update((output.request_id, output) for output in outputs)
        return outputs

    engine.step = watched
    return finished.values()


def ids(folder, data):
    ours = LegalVLLM(folder, max_model_len=2048, load_format="safetensors", **ENGINE)
    stock, outputs = copy.copy(ours), watch(ours)
    stock.__class__ = VLLM
    for lm in (stock, ours):
        run("mlb_ctc_pl", lm, data, apply_chat_template=True, limit=1, gen_kwargs="max_gen_toks=2")
    return {
        "tokenizer": type(ours.tokenizer).__name__,
        "ids": [output.prompt_token_ids for output in outputs],
        "unparsed when constrained": scores(
            run("mlb_ctc_pl", ours, data, CONSTRAINED, apply_chat_template=True), "mlb_ctc_pl"
        )["unparsed"],
    }


def evictions(folder, data):
    """The cache holds a few whole documents, and by vLLM's own figure many more."""
    lm = LegalVLLM(
        folder, max_model_len=8192, max_num_batched_tokens=512, num_gpu_blocks_override=220, **ENGINE
    )
    outputs = watch(lm)
    run("multieurlex_l1_en", lm, data, CONSTRAINED)
    read = [output for output in outputs if output.num_cached_tokens < len(output.prompt_token_ids) / 2]
    # One of them is the prefix alone.
    return {"requests": len(outputs), "documents read again": len(read) - 25}


def prefix_sharing(folder, data, dtype):
    """Counts the prompt tokens that are computed, and compares likelihoods with those of whole prompts."""
    # The tests' build has no kernel for the convolution of a recurrent layer. This makes vLLM use torch's.
    import vllm.model_executor.layers.mamba.ops.cpu.gdn_attention  # noqa: F401

    torch.cpu._is_avx512_bf16_supported = lambda: False
    ours = LegalVLLM(folder, max_model_len=4096, **ENGINE | {"dtype": dtype})
    stock, outputs = copy.copy(ours), watch(ours)
    stock.__class__ = VLLM
    results = run("multieurlex_en", ours, data, num_fewshot=3, gen_kwargs="max_gen_toks=4")
    computed = sum(len(output.prompt_token_ids) - output.num_cached_tokens for output in outputs)
    likelihoods = [
        docs(run("multieurlex_en", lm, data, LIKELIHOOD, num_fewshot=3, limit=3), "log_probabilities")
        for lm in (ours, stock)
    ]
    return {
        "over the least": computed / least_tokens(results, ours.tokenizer),
        "spread": np.ptp(likelihoods[1]),
        "difference": np.abs(np.subtract(*likelihoods)).max(),
    }


if __name__ == "__main__":
    print("RESULT", json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
