"""MultiEURLEX and Multi-Legal-Bench as tasks for lm-evaluation-harness."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lm_eval_legal.api import load, score
    from lm_eval_legal.messages import LegalError

__version__ = "0.3.0"
__all__ = ["LegalError", "load", "score", "task_folder"]


def __getattr__(name: str) -> Any:
    """Imports the Python interface on first use, so that every start of `lm_eval` need not pay for it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("lm_eval_legal.api"), name)


def task_folder() -> Path:
    """Finds the task YAML: inside the package when installed, and beside it in a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "task_configs"
    return installed if installed.is_dir() else package.parent / "task_configs"
