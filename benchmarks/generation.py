"""Times whole evaluations side by side on one loaded model."""

import copy
import json
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from os.path import commonprefix
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from corpus import loaded_tasks
from lm_eval import evaluate

from lm_eval_legal.protocol.plan import Plan
from lm_eval_legal.protocol.prompts import RUN_ON_STOP
from lm_eval_legal.scoring.replies import TEXT_END, TEXT_START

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

        return LegalVLLM(options.model, dtype=options.dtype, enforce_eager=not torch.cuda.is_available())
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


def as_stock(lm: Any) -> Any:
    """The stock back end on the same loaded model."""
    stock = copy.copy(lm)
    stock.__class__ = type(lm).__base__
    return stock


class Comparison:
    def __init__(self, lm: Any, options: Namespace, data_dir: Path, name: str, shots: int) -> None:
        self.lm, self.options, self.data_dir, self.name, self.shots = lm, options, data_dir, name, shots
        self.task = loaded_tasks(name, data_dir)["tasks"][name].task
        self.reply_tokens = options.reply_tokens or self.task.answer_tokens

    def pack(self) -> tuple[float, float, list[str]]:
        """Seconds, prompt tokens computed over the least possible, and the prompts."""
        with _counting_prompt_tokens(self.options.backend) as computed:
            seconds, prompts = self._time(self.lm, self.name)
        tokens = [self.lm.tok_encode(prompt) for prompt in prompts]
        least = sum(map(len, tokens)) - (len(tokens) - 1) * len(commonprefix(tokens))
        return seconds, sum(computed) / least, prompts

    def stock(self, spec: Any) -> tuple[float, object]:
        """The best time of the stock back end, and its batch size."""
        stock = as_stock(self.lm)
        if self.options.backend == "vllm":
            return self._time(stock, spec)[0], "auto"
        times = []
        for size in self.options.batch_sizes:
            stock.batch_size_per_gpu = size
            # Stock hf batches only requests with equal stops, so a batch is faster without a stop per document.
            same_stops = patch.object(Plan, "_stops", lambda plan, _: list(plan.generation["until"]))
            with same_stops if size > 1 else nullcontext(), suppress(torch.OutOfMemoryError):
                times.append((self._time(stock, spec)[0], size))
        return min(times)

    def plain_task(self, example_chars: int) -> dict[str, Any]:
        """What one would write in YAML: the document first, and the harness's own few-shot sampler."""
        task, files = self.task, {}
        for split, chars in (("test", task.max_chars), ("train", example_chars)):
            documents = task.documents if split == "test" else task.pool
            rows = [{"text": task.cut(one, chars), "answer": task.answer(one.gold)} for one in documents]
            files[split] = self.data_dir / f"plain-{self.name}-{split}-{chars}.jsonl"
            files[split].write_text("\n".join(map(json.dumps, rows)))
        template = task.template
        return {
            "task": "plain",
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": {split: str(file) for split, file in files.items()}},
            "test_split": "test",
            "fewshot_split": "train",
            "doc_to_text": f"{TEXT_START}\n{{{{text}}}}\n{TEXT_END}\n{template.instruction}\n{template.cue}"
            + f"\n{template.opening}".rstrip(),
            "doc_to_target": "answer",
            "generation_kwargs": {"until": [RUN_ON_STOP], "do_sample": False},
            "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
        }

    def generate_batch(self, prompts: list[str]) -> float:
        """transformers' own continuous batching, on tokens that are ready."""
        from transformers import GenerationConfig

        settings = GenerationConfig(
            do_sample=False, max_new_tokens=self.reply_tokens, eos_token_id=self.lm.eot_token_id
        )
        tokens = [self.lm.tok_encode(prompt) for prompt in prompts]
        start = time.perf_counter()
        outputs = self.lm.model.generate_batch(tokens, settings)
        assert len(outputs) == len(tokens) and not any(output.error for output in outputs.values())
        return time.perf_counter() - start

    def _time(self, lm: Any, spec: Any) -> tuple[float, list[str]]:
        if self.options.backend == "vllm":
            lm.model.reset_prefix_cache()
        start = time.perf_counter()
        loaded = loaded_tasks(copy.deepcopy(spec), self.data_dir)
        (task,) = loaded["tasks"].values()
        task.set_config("num_fewshot", self.shots)
        task.set_config("generation_kwargs", {"max_gen_toks": self.reply_tokens}, update=True)
        task.set_fewshot_seed(1234)
        evaluate(lm, loaded, log_samples=False, bootstrap_iters=0)
        return time.perf_counter() - start, [request.args[0] for request in task.instances]


@contextmanager
def _counting_prompt_tokens(backend: str) -> Iterator[list[int]]:
    counts: list[int] = []
    if backend == "vllm":
        from lm_eval_legal.models.vllm.jobs import Job

        receive = Job.receive

        def counted_receive(job: Any, output: Any) -> None:
            counts.append(len(output.prompt_token_ids) - output.num_cached_tokens)
            receive(job, output)

        patched = patch.object(Job, "receive", counted_receive)
    else:
        from lm_eval_legal.models.hf.shared_prefix import SharedPrefixCache

        forward = SharedPrefixCache._forward

        def counted_forward(cache: Any, tokens: Any, *rest: Any) -> Any:
            counts.append(len(tokens) - len(cache._lengths))
            return forward(cache, tokens, *rest)

        patched = patch.object(SharedPrefixCache, "_forward", counted_forward)
    with patched:
        yield counts


def compare(options: Namespace, data_dir: Path) -> None:
    lm = load_model(options)
    Comparison(
        lm, Namespace(**vars(options) | {"reply_tokens": 4}), data_dir, "legal_sample_ranking", 0
    ).pack()
    works = {
        "level3": (f"multieurlex_{options.language}", 0),
        "3shot": (f"mlb_{options.cell}", 3),
        "level1": (f"multieurlex_l1_{options.language}", 0),
        "0shot": (f"mlb_{options.cell}", 0),
    }
    print("| Work | Baseline | Its batch size | Baseline s | Pack s | Speed-up | Prompt tokens / least |")
    for work in options.work:
        name, shots = works[work]
        comparison = Comparison(lm, options, data_dir, name, shots)
        seconds, tokens, prompts = comparison.pack()
        baselines: dict[str, Any] = {}
        if work in ("level3", "3shot"):
            baselines["plain task"] = comparison.plain_task(comparison.task.max_chars)
        if work == "3shot":
            baselines["plain task, short examples"] = comparison.plain_task(
                comparison.task.settings.example_chars
            )
        elif options.backend == "hf":
            baselines["same prompts"] = name
        times = {baseline: comparison.stock(spec) for baseline, spec in baselines.items()}
        if options.generate_batch and work == options.work[-1]:
            times["generate_batch"] = comparison.generate_batch(prompts), ""
        for baseline, (base, batch) in times.items():
            cells = [
                f"{name}, {shots}-shot",
                baseline,
                batch,
                f"{base:.1f}",
                f"{seconds:.1f}",
                f"{base / seconds:.1f}×",
            ]
            print("|", " | ".join(map(str, cells)), f"| {tokens:.3f} |", flush=True)
