"""The options that several verbs share, and the tasks and data that they name."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from lm_eval_legal.protocol.task import Task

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

    return Settings.from_metadata(given_settings(metadata, data_dir)).data_dir


def load_tasks(
    names: list[str], metadata: list[str] | None, data_dir: Path | None
) -> "Iterator[tuple[Task, int]]":
    """Yields each task with its default number of examples."""
    from lm_eval_legal import catalog

    given = given_settings(metadata, data_dir)
    for config in catalog.resolve(names):
        yield catalog.load_task(config, given), config.get("num_fewshot", 0)


def given_settings(metadata: list[str] | None, data_dir: Path | None) -> dict[str, Any]:
    from lm_eval_legal.harness.conventions import parse_metadata

    given: dict[str, Any] = {"legal_data_dir": data_dir} if data_dir else {}
    for text in metadata or []:
        given |= parse_metadata(text)
    return given
