"""Reads from the harness's call what it never shows a task: the model, the other tasks and the subset."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from traceback import walk_stack
from typing import Any

from lm_eval_legal.harness.conventions import parse_model_args
from lm_eval_legal.harness.expectations import changed


@dataclass(frozen=True)
class Call:
    # The model, in the harness's wrapper under --use_cache.
    lm: Any
    tasks: Mapping[str, Any] = field(default_factory=dict)
    groups: Mapping[str, Any] = field(default_factory=dict)
    limit: float | None = None
    samples: Mapping[str, list[int]] | None = None
    write_out: bool = False
    # None where the caller has passed a ready model object.
    model_args: Mapping[str, Any] | None = None


def current_call() -> Call | None:
    """Reads the frame of `evaluate`, the only place that has it all. None if the harness isn't the caller."""
    callers = _harness_callers()
    if not callers:
        return None
    if (variables := callers.get("lm_eval.evaluator.evaluate")) is None:
        # Going on without the model would leave long prompts for the harness to truncate.
        raise changed(f"{next(iter(callers))}() builds requests outside evaluate()")
    try:
        return Call(
            lm=variables["lm"],
            tasks=variables["eval_tasks"],
            groups=variables["groups"],
            limit=variables["limit_arg"],
            samples=variables["samples"],
            write_out=variables["write_out"],
            model_args=_model_args(callers.get("lm_eval.evaluator.simple_evaluate", {})),
        )
    except KeyError as missing:
        raise changed(f"evaluate() has no {missing}") from None


def command_lifetime() -> object | None:
    """Gives an object that the `lm_eval` command drops once it has printed its table. None for any other caller."""
    return _harness_callers().get("lm_eval._cli.run._execute", {}).get("evaluation_tracker")


def _model_args(variables: Mapping[str, Any]) -> Mapping[str, Any] | None:
    return parse_model_args(variables["model_args"]) if isinstance(variables.get("model"), str) else None


def _harness_callers() -> dict[str, Mapping[str, Any]]:
    """Gives the local variables of each function of the harness on the stack, the nearest first."""
    callers: dict[str, Mapping[str, Any]] = {}
    for frame, _ in walk_stack(sys._getframe().f_back):
        if (module := str(frame.f_globals.get("__name__"))).startswith("lm_eval."):
            callers.setdefault(f"{module}.{frame.f_code.co_name}", frame.f_locals)
    return callers
