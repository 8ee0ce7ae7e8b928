"""The run as a whole, which the harness never shows a task: its model, its other tasks, its subset."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from lm_eval_legal.harness.backend import is_a
from lm_eval_legal.messages import LegalError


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
