"""Times whole evaluations on one loaded model: against a plain task, against the limit, and against stock."""

import copy
import json
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
from corpus import loaded_tasks
from lm_eval import evaluate

from lm_eval_legal.protocol.plan import Plan
from lm_eval_legal.protocol.prompts import RUN_ON_STOP
from lm_eval_legal.scoring.replies import TEXT_END, TEXT_START

Row = tuple[str, str]
# Stock `hf` would take hours over every label of every law, so its time is scaled up from so many requests.
_STOCK_LIKELIHOODS = 6
# Llama 3.1 8B, with the vocabulary of whichever tokenizer is given.
SHAPE_8B = {
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "max_position_embeddings": 32768,
}


def load_model(options: Namespace) -> Any:
    if options.backend == "vllm":
        from lm_eval_legal.models.vllm import LegalVLLM

        on_cpu = {} if torch.cuda.is_available() else {"enforce_eager": True, "gpu_memory_utilization": 0.3}
        return LegalVLLM(options.model, dtype=options.dtype, **on_cpu)
    from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

    from lm_eval_legal.models.hf import LegalHFLM

    device = "cuda" if torch.cuda.is_available() else "cpu"
    if not options.random_8b:
        return LegalHFLM(options.model, dtype=options.dtype, device=device, batch_size="auto")
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    with torch.device(device):
        model = AutoModelForCausalLM.from_config(
            LlamaConfig(vocab_size=len(tokenizer), **SHAPE_8B), dtype=options.dtype
        )
    return LegalHFLM(model, tokenizer=tokenizer, batch_size="auto")


def as_stock(lm: Any, batch_size: int | str) -> Any:
    """Gives the stock back end on the same loaded model."""
    stock = copy.copy(lm)
    stock.__class__ = type(lm).__bases__[0]
    stock.batch_size_per_gpu = batch_size
    return stock


class Timed(NamedTuple):
    seconds: float
    prompts: list[list[int]]
    reply_tokens: int


class Work:
    """One task with a number of examples."""

    def __init__(self, lm: Any, options: Namespace, data_dir: Path, name: str, shots: int = 0) -> None:
        self.lm, self.options, self.data_dir, self.name, self.shots = lm, options, data_dir, name, shots
        self.task = loaded_tasks(name, data_dir)["tasks"][name].task

    def time(self, lm: Any = None, spec: Any = None, limit: int | None = None, **settings: str) -> Timed:
        """Runs the evaluation from loading its data to its scores."""
        if self.options.backend == "vllm":
            self.lm.model.reset_prefix_cache()
        start = time.perf_counter()
        loaded = loaded_tasks(copy.deepcopy(spec or self.name), self.data_dir, **settings)
        (task,) = loaded["tasks"].values()
        task.set_config("num_fewshot", self.shots)
        if self.options.reply_tokens:
            task.set_config("generation_kwargs", {"max_gen_toks": self.options.reply_tokens}, update=True)
        task.set_fewshot_seed(1234)
        evaluate(lm or self.lm, loaded, limit=limit, log_samples=False, bootstrap_iters=0)
        seconds, encode = time.perf_counter() - start, self.lm.tok_encode
        written = sum(len(encode(str(request.resps[0]))) for request in task.instances)
        return Timed(seconds, [encode(request.args[0]) for request in task.instances], written)

    def plain_task(self) -> float:
        """Times what one would write in YAML: the document first, and the harness's own few-shot sampler."""
        task, files, template = self.task, {}, self.task.template
        for split, documents in (("test", task.documents), ("train", task.pool)):
            rows = [
                {"text": task.cut(one, task.max_chars), "answer": task.answer(one.gold)} for one in documents
            ]
            files[split] = self.data_dir / f"plain-{self.name}-{split}.jsonl"
            files[split].write_text("\n".join(map(json.dumps, rows)))
        spec = {
            "task": "plain",
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": {split: str(file) for split, file in files.items()}},
            "test_split": "test",
            "fewshot_split": "train",
            "doc_to_text": f"{TEXT_START}\n{{{{text}}}}\n{TEXT_END}\n{template.instruction}\n{template.cue}"
            + f"\n{template.opening}".rstrip(),
            "doc_to_target": "answer",
            "generation_kwargs": {
                "until": [RUN_ON_STOP],
                "do_sample": False,
                "max_gen_toks": task.answer_tokens,
            },
            "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
        }
        times = []
        for size in self.options.batch_sizes if self.options.backend == "hf" else ["auto"]:
            with suppress(torch.OutOfMemoryError):
                times.append(self.time(as_stock(self.lm, size), spec).seconds)
        return min(times)

    @torch.no_grad()
    def limit(self, prompts: list[list[int]]) -> float:
        """Times one bare forward pass over the prefix, and one over each document after it."""
        model, shared = self.lm.model, len(commonprefix(prompts))
        start = time.perf_counter()
        cache = model(torch.tensor([prompts[0][:shared]], device=model.device), logits_to_keep=1).cache
        for prompt in prompts:
            logits = model(
                torch.tensor([prompt[shared:]], device=model.device), cache=cache, logits_to_keep=1
            ).logits
            cache.crop(shared - len(prompt))
        logits.cpu()  # Waits for a GPU.
        return time.perf_counter() - start

    def stock_likelihoods(self) -> float:
        """Estimates the time that the stock back end takes for one document, from a few of its requests."""
        stock, measured = as_stock(self.lm, self.options.batch_sizes[0]), []
        weigh = stock.loglikelihood

        def some(requests: list[Any]) -> list[tuple[float, bool]]:
            start = time.perf_counter()
            weigh(requests[:_STOCK_LIKELIHOODS])
            measured.append((time.perf_counter() - start) * len(requests) / _STOCK_LIKELIHOODS)
            return [(-1.0, False)] * len(requests)

        stock.loglikelihood = some
        self.time(stock, limit=1, legal_decoding="likelihood")
        return measured[0]


def _ratio(larger: float, smaller: float) -> str:
    return f"{larger:.1f} s / {smaller:.1f} s = {larger / smaller:.2f}×"


def _level_3(lm: Any, options: Namespace, data_dir: Path) -> Work:
    return Work(lm, options, data_dir, f"multieurlex_{options.language}")


def level_3(lm: Any, options: Namespace, data_dir: Path) -> Iterator[Row]:
    work = _level_3(lm, options, data_dir)
    ours = work.time()
    if options.backend == "hf":
        yield "Level 3, over the limit", _ratio(ours.seconds, work.limit(ours.prompts))
    yield "Level 3, a plain task over the pack", _ratio(work.plain_task(), ours.seconds)


def classification(lm: Any, options: Namespace, data_dir: Path) -> Iterator[Row]:
    work = Work(lm, options, data_dir, f"mlb_{options.cell}", shots=3)
    ours = work.time()
    if options.backend == "hf":
        yield "3-shot classification, over the limit", _ratio(ours.seconds, work.limit(ours.prompts))


def constrained(lm: Any, options: Namespace, data_dir: Path) -> Iterator[Row]:
    work = _level_3(lm, options, data_dir)
    if options.backend == "hf":
        from lm_eval_legal.models.hf.rows import ConstrainedRow

        with patch.object(ConstrainedRow, "take", autospec=True, side_effect=ConstrainedRow.take) as take:
            ours = work.time(legal_decoding="constrained")
        passes = take.call_count + len(ours.prompts)
        yield "Passes of a row per token of a constrained list", f"{passes / ours.reply_tokens:.2f}"
        return
    ours = work.time(legal_decoding="constrained")
    length = round(ours.reply_tokens / len(ours.prompts))
    same_length = {"max_gen_toks": length, "min_tokens": length, "until": ["\0"]}
    with patch.object(Plan, "_stops", lambda plan, _: []):
        free = work.time(
            spec={"group": "free", "task": [{"task": work.name, "generation_kwargs": same_length}]}
        )
    yield "A constrained ranking, over a free one as long", _ratio(ours.seconds, free.seconds)


def early_stop(lm: Any, options: Namespace, data_dir: Path) -> Iterator[Row]:
    if options.backend == "hf":
        work, stock = Work(lm, options, data_dir, f"multieurlex_l1_{options.language}"), as_stock(lm, 8)
        seconds = work.time(stock).seconds
        with patch.object(Plan, "_stops", lambda plan, _: list(plan.generation["until"])):
            yield (
                "Stock hf at batch size 8, over the same without the early stop",
                _ratio(seconds, work.time(stock).seconds),
            )


def likelihood(lm: Any, options: Namespace, data_dir: Path) -> Iterator[Row]:
    for level, name in ((1, f"multieurlex_l1_{options.language}"), (3, f"multieurlex_{options.language}")):
        work = Work(lm, options, data_dir, name)
        ours = work.time(legal_decoding="likelihood")
        # The first law stands for all, in proportion to their tokens.
        stock = work.stock_likelihoods() * sum(map(len, ours.prompts)) / len(ours.prompts[0])
        yield f"Likelihood at level {level}, stock over the pack", _ratio(stock, ours.seconds)
