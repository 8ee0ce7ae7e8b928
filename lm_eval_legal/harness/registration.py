"""Adds the pack's tasks and back ends to an lm_eval that has no plugin discovery."""

import functools
import inspect
from pathlib import Path
from types import ModuleType
from typing import Any

from lm_eval_legal import task_folder

_MODELS = {
    "legal-hf": "lm_eval_legal.models.hf:LegalHFLM",
    "legal-vllm": "lm_eval_legal.models.vllm:LegalVLLM",
    "legal-classifier": "lm_eval_legal.models.classifier:LegalClassifier",
}


def register_tasks(tasks: ModuleType) -> None:
    """Puts the task folder before the user's `include_path`, so that theirs wins."""
    original = tasks.TaskManager.__init__
    signature = inspect.signature(original)
    if missing := {"include_path", "include_defaults"} - signature.parameters.keys():
        raise TypeError(f"TaskManager takes no {', '.join(sorted(missing))}")

    @functools.wraps(original)
    def with_pack(self: Any, *args: Any, **kwargs: Any) -> None:
        call = signature.bind(self, *args, **kwargs)
        call.apply_defaults()
        given = call.arguments["include_path"]
        paths = list(given) if isinstance(given, list | tuple) else [given] if given else []
        folder = task_folder()
        if call.arguments["include_defaults"] and not any(
            folder.is_relative_to(Path(p).resolve()) for p in paths
        ):
            call.arguments["include_path"] = [folder, *paths]
        original(*call.args, **call.kwargs)
        self.include_path = given

    tasks.TaskManager.__init__ = with_pack


def register_models(models: ModuleType) -> None:
    """By name only: torch and vLLM are imported when a back end is asked for."""
    from lm_eval.api.registry import model_registry

    for name, target in _MODELS.items():
        if name not in model_registry:
            model_registry.register(name, target=target)
