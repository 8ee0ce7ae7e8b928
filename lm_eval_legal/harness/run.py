"""The run as a whole, which the harness never shows a task: its model, its other tasks, its subset."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean
from types import FrameType
from typing import Any

import psutil

from lm_eval_legal.harness.backend import chat_template_source, is_a
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.tasks.plan import Plan

# Stock vLLM tokenises all requests in one call, and each token then has an id, a string and offsets.
_BYTES_PER_TOKEN = 120
_SAMPLED_PROMPTS = 8
_MEMORY_LIMIT_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class Run:
    lm: Any
    tasks: Mapping[str, Any] = field(default_factory=dict)
    limit: float | None = None
    samples: Mapping[str, list[int]] | None = None


def current_run() -> Run | None:
    """Read from the frame of `evaluate`, the only place that has it all. None outside `evaluate`."""
    frame: FrameType | None = sys._getframe()
    while frame and (frame.f_code.co_name, frame.f_globals.get("__name__")) != (
        "evaluate",
        "lm_eval.evaluator",
    ):
        frame = frame.f_back
    if not frame:
        return None
    try:
        lm, tasks, limit, samples = (
            frame.f_locals[name] for name in ("lm", "eval_tasks", "limit_arg", "samples")
        )
    except KeyError as missing:
        raise LegalError(
            f"This lm_eval's evaluate() has no {missing}, so prompts cannot be fitted to the model. "
            "Install lm-eval 0.4.13, or leave the legal tasks out."
        ) from None
    return Run(lm.lm if is_a(lm, "CachingLM") else lm, tasks, limit, samples)


def advise(lm: Any, chat: bool) -> None:
    if is_a(lm, "VLLM") and lm.batch_size == 1:
        log.warning("vLLM is at batch size 1 and gets one request at a time. Add --batch_size auto.")
    if not chat and chat_template_source(lm):
        log.warning("This model has a chat template and runs without it. Add --apply_chat_template.")


def check_host_memory(lm: Any, plans: Sequence[Plan]) -> None:
    if not is_a(lm, "VLLM") or is_a(lm, "LegalVLLM"):
        return
    needs = {plan.task.spec.name: _prompt_tokens(plan) * _BYTES_PER_TOKEN for plan in plans}
    available = available_memory()
    if sum(needs.values()) <= available:
        return
    runs: list[list[str]] = [[]]
    for name, need in needs.items():
        if runs[-1] and need + sum(needs[other] for other in runs[-1]) > available:
            runs.append([])
        runs[-1].append(name)
    too_large = max(needs.values()) > available
    split = (
        "use --limit or --samples"
        if too_large
        else "split it: " + "; ".join(f"--tasks {','.join(run)}" for run in runs)
    )
    raise LegalError(
        f"Stock vLLM tokenises all prompts at once, which takes about {sum(needs.values()) / 1e9:.1f} GB of host "
        f"memory for this run; {available / 1e9:.1f} GB are free. Use --model legal-vllm, or {split}"
    )


def available_memory() -> int:
    """A container's limit counts, though the kernel reports the whole machine."""
    limits = [path.read_text().strip() for path in map(Path, _MEMORY_LIMIT_FILES) if path.exists()]
    used = psutil.Process().memory_info().rss
    return min(
        [psutil.virtual_memory().available, *(int(limit) - used for limit in limits if limit.isdigit())]
    )


def _prompt_tokens(plan: Plan) -> float:
    assert plan.model.window
    step = max(1, len(plan.documents) // _SAMPLED_PROMPTS)
    sampled = zip(plan.documents[::step], plan.budgets.document_chars[::step], strict=True)
    return len(plan.documents) * mean(
        plan.model.window.count(plan.prompt(plan.shown(*one))) for one in sampled
    )
