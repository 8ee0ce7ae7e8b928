"""Evaluates a model on a data folder, alone or under `accelerate launch`, and prints what came of it."""

import json
import os
import sys

from lm_eval.api.registry import get_model
from servers import write
from support import replies, run, scores, signature

from lm_eval_legal.messages import LegalError
from lm_eval_legal.models.hf import decoding

# Every other reply ends in a plausible answer, so that random weights don't score zero throughout.
ANSWERS = {"multieurlex_l1_en": "1. trade", "mlb_ctc_pl": "supreme", "mlb_ne_pl": "art. 5 k.c."}
IS_FIRST = os.environ.get("RANK", "0") == "0"


def think(request):
    """Only the documents of the second process need room, and nothing shows that before a trial."""
    script = "hm " * 320 * (request.doc_id % 2) + f"</think>{ANSWERS[request.task_name]}"
    return write(script, request.args[1]["max_gen_toks"], [])[0]


def model(name, folder):
    class Helped(get_model("hf" if name == "hf" else "legal-hf")):
        def generate_until(self, requests):
            if name == "thinking":
                return list(map(think, requests))
            endings = ("" if one.doc_id % 2 else f"</think>{ANSWERS[one.task_name]}" for one in requests)
            return list(map(str.__add__, super().generate_until(requests), endings))

    if name == "tensor parallel":
        decoding.available_memory = lambda: 10**9 if IS_FIRST else 10**6
        return Helped(folder, device="cpu", max_length=1500, tp_plan="auto")
    lm = Helped(folder, device="cpu", max_length=1500)
    if hasattr(lm, "accelerator"):
        # The harness shares documents out only between GPUs, by their number within a node.
        lm._rank = 0 if name == "two nodes" else lm.accelerator.local_process_index
        lm._world_size = lm.accelerator.num_processes
    return lm


def outcome(lm, data, limit):
    try:
        results = run(list(ANSWERS), lm, data, num_fewshot=1, gen_kwargs={"max_gen_toks": limit})
    except LegalError as error:
        return str(error)
    return results and {
        "shares": lm.world_size,
        "scores": {
            task: {
                key: round(value, 12)
                for key, value in scores(results, task).items()
                if isinstance(value, float)
            }
            for task in ANSWERS
        },
        "signatures": {task: signature(results, task) for task in ANSWERS},
        "replies": {task: sorted(texts) for task, texts in replies(results).items()},
    }


for name in sys.argv[3:]:
    found = outcome(model(name, sys.argv[1]), sys.argv[2], None if name == "thinking" else 4)
    if IS_FIRST:
        print("RESULT", json.dumps([name, found]))
