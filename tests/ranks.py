"""Evaluates a model on a data folder, alone or under `accelerate launch`, and prints what came of it."""

import json
import sys

from lm_eval.api.registry import get_model
from support import replies, run, scores, signature

# Every other reply ends in a plausible answer, so that random weights don't score zero throughout.
ANSWERS = {"multieurlex_l1_en": "1. trade", "mlb_ctc_pl": "supreme", "mlb_ne_pl": "art. 5 k.c."}

for name in ("hf", "legal-hf"):

    class Helped(get_model(name)):
        def generate_until(self, requests):
            endings = ("" if one.doc_id % 2 else f"</think>{ANSWERS[one.task_name]}" for one in requests)
            return list(map(str.__add__, super().generate_until(requests), endings))

    lm = Helped(sys.argv[1], device="cpu", max_length=1500)
    if hasattr(lm, "accelerator"):
        # The harness shares documents out only between GPUs.
        lm._rank, lm._world_size = lm.accelerator.process_index, lm.accelerator.num_processes
    if results := run(list(ANSWERS), lm, sys.argv[2], num_fewshot=1, gen_kwargs="max_gen_toks=4"):
        rounded = {
            task: {
                key: round(value, 12)
                for key, value in scores(results, task).items()
                if isinstance(value, float)
            }
            for task in ANSWERS
        }
        signatures = {task: signature(results, task) for task in ANSWERS}
        written = {task: sorted(texts) for task, texts in replies(results).items()}
        print("RESULT", json.dumps([lm.world_size, rounded, signatures, written]))
