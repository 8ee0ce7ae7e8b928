"""MultiEURLEX and Multi-Legal-Bench as tasks for lm-evaluation-harness."""

from pathlib import Path

__version__ = "0.3.0"


def task_folder() -> Path:
    """Finds the task YAML: inside the package when installed, and beside it in a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "task_configs"
    return installed if installed.is_dir() else package.parent / "task_configs"
