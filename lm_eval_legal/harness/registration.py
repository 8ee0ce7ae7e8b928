"""Adds the pack's tasks and back ends to an lm_eval that has no plugin discovery."""

from importlib.metadata import distribution
from types import ModuleType

from lm_eval_legal.harness.patches import add_task_folder

_MODEL_GROUP = "lm_eval.models"


def register_tasks(tasks: ModuleType) -> None:
    add_task_folder(tasks.TaskManager)


def register_models(models: ModuleType) -> None:
    """Reads the pack's entry points, which lm-eval 0.4.13 doesn't. A back end is imported only when asked for."""
    from lm_eval.api.registry import model_registry

    for entry in distribution("lm-eval-legal").entry_points.select(group=_MODEL_GROUP):
        if entry.name not in model_registry:
            model_registry.register(entry.name, target=entry.value)
