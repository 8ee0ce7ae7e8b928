"""The YAML of a built cell that the pack has no task for, and the command that runs a built cell."""

import json
import re
import shlex
from pathlib import Path

import yaml

from lm_eval_legal import task_folder
from lm_eval_legal.mlb import registries
from lm_eval_legal.mlb.registries import Cell
from lm_eval_legal.scoring.classification import HARMONISED_TASKS
from lm_eval_legal.tasks import catalog

TASK_FILE = "task.yaml"
_ANY_TASK = "Read the court decision below and choose the label that fits it."
_OWN_KEYS = re.compile(r"^(?:#|include:|dataset_path:).*\n", re.MULTILINE)


def task_yaml(cell: Cell, instruction: str | None) -> str | None:
    """Whole in itself: an `include` would name a path that only this machine has."""
    if not instruction and f"mlb_{cell}" in catalog.index():
        return None
    is_norms = cell.task == registries.EXTRACTION_TASK
    kind = "extraction" if is_norms else "harmonised" if cell.task in HARMONISED_TASKS else "classification"
    own = {
        "task": f"mlb_{cell}",
        "dataset_path": "lm-eval-legal/built",
        "legal_cell": str(cell),
        "legal_instruction": instruction or registries.english()["instructions"].get(cell.task, _ANY_TASK),
    }
    templates = (
        (task_folder() / "templates" / f"{name}.yaml").read_text(encoding="utf-8") for name in ("task", kind)
    )
    return yaml.safe_dump(own, allow_unicode=True, sort_keys=False) + _OWN_KEYS.sub("", "".join(templates))


def command(cell: Cell, out: Path, folder: Path) -> str:
    setting = (
        json.dumps({"legal_data_dir": str(out)})
        if re.search(r"[^\w/.-]", str(out))
        else f"legal_data_dir={out}"
    )
    include = ["--include_path", str(folder)] if (folder / TASK_FILE).exists() else []
    model = ["--model", "hf", "--model_args", "pretrained=MODEL", "--apply_chat_template"]
    return shlex.join(["lm_eval", "--tasks", f"mlb_{cell}", *include, "--metadata", setting, *model])
