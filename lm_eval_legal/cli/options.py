"""The options that several verbs share, and the tasks and data that they name."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lm_eval_legal.messages import LegalError

if TYPE_CHECKING:
    from lm_eval_legal.tasks.base import Task

Tasks = Annotated[
    list[str], typer.Argument(help="Tasks, groups, patterns or YAML files; commas or spaces between.")
]
Metadata = Annotated[
    list[str] | None,
    typer.Option(help="Settings as lm_eval takes them: legal_mask=labels,... or a JSON object."),
]
DataDir = Annotated[Path | None, typer.Option(help="Short for --metadata legal_data_dir=DIR.")]


def data_folder(metadata: list[str] | None, data_dir: Path | None) -> Path | None:
    from lm_eval_legal.protocol.settings import Settings

    return Settings.from_metadata(_settings(metadata, data_dir)).data_dir


def load_tasks(
    names: list[str], metadata: list[str] | None, data_dir: Path | None
) -> "Iterator[tuple[Task, int]]":
    """Each task with its default number of examples."""
    from lm_eval_legal.protocol.settings import Settings
    from lm_eval_legal.tasks import catalog
    from lm_eval_legal.tasks.kinds import load_task
    from lm_eval_legal.tasks.spec import TaskSpec

    given = _settings(metadata, data_dir)
    for config in catalog.resolve(names):
        settings = Settings.from_metadata((config.get("metadata") or {}) | given)
        yield load_task(TaskSpec.from_config(config), settings), config.get("num_fewshot", 0)


def _settings(metadata: list[str] | None, data_dir: Path | None) -> dict[str, Any]:
    given: dict[str, Any] = {"legal_data_dir": data_dir} if data_dir else {}
    for text in metadata or []:
        try:
            given |= (
                json.loads(text)
                if text.startswith("{")
                else dict(pair.split("=", 1) for pair in text.split(","))
            )
        except ValueError:
            raise LegalError(
                f"Cannot read --metadata {text}. Write key=value,key=value or a JSON object."
            ) from None
    return given
