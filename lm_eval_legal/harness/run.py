"""The run as a whole, which the harness never shows a task: its model, its other tasks, its subset."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from traceback import walk_stack
from types import FrameType
from typing import Any

from lm_eval_legal.harness.backend import is_a
from lm_eval_legal.harness.expectations import changed


@dataclass(frozen=True)
class Run:
    lm: Any
    tasks: Mapping[str, Any] = field(default_factory=dict)
    limit: float | None = None
    samples: Mapping[str, list[int]] | None = None


def current_run() -> Run | None:
    """Read from the frame of `evaluate`, the only place that has it all. None if the harness isn't the caller."""
    frames = [frame for frame, _ in walk_stack(sys._getframe()) if _module(frame).startswith("lm_eval.")]
    if not frames:
        return None
    for frame in frames:
        if (_module(frame), frame.f_code.co_name) == ("lm_eval.evaluator", "evaluate"):
            try:
                lm, tasks, limit, samples = (
                    frame.f_locals[name] for name in ("lm", "eval_tasks", "limit_arg", "samples")
                )
            except KeyError as missing:
                raise changed(f"evaluate() has no {missing}") from None
            return Run(lm.lm if is_a(lm, "CachingLM") else lm, tasks, limit, samples)
    # Going on without the model would leave long prompts for the harness to truncate.
    raise changed(f"{_module(frames[0])}.{frames[0].f_code.co_name}() builds requests outside evaluate()")


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
