"""Starts a vLLM engine for one test of `test_vllm.py`, and prints what came of it."""

import copy
import json
import sys

from lm_eval.models.vllm_causallms import VLLM
from support import run, scores

from lm_eval_legal.models.vllm import LegalVLLM

ENGINE = {"dtype": "float32", "enforce_eager": True, "gpu_memory_utilization": 0.2}
CONSTRAINED = {"decoding": "constrained"}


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
    return {"requests": len(outputs), "documents read again": len(read) - 24}


if __name__ == "__main__":
    print("RESULT", json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
