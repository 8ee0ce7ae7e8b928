"""The `lm-eval-legal` command. Each verb imports what it needs, so that `--help` is quick."""

import json
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lm_eval_legal import task_folder
from lm_eval_legal.messages import LegalError, log

if TYPE_CHECKING:
    from lm_eval_legal.tasks.base import Task

app = typer.Typer(
    help="MultiEURLEX and Multi-Legal-Bench for lm-evaluation-harness. Evaluate with the stock `lm_eval` command.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Tasks = Annotated[
    list[str], typer.Argument(help="Tasks, groups, patterns or YAML files; commas or spaces between.")
]
Metadata = Annotated[
    list[str] | None,
    typer.Option(help="Settings as lm_eval takes them: legal_mask=labels,... or a JSON object."),
]
DataDir = Annotated[Path | None, typer.Option(help="Short for --metadata legal_data_dir=DIR.")]


@app.command()
def path() -> None:
    """Print the folder of task YAML, for --include_path."""
    print(task_folder())


@app.command()
def fetch(tasks: Tasks, metadata: Metadata = None, data_dir: DataDir = None) -> None:
    """Download and prepare the data of TASKS, so that they run offline."""
    for task, _ in _load(tasks, metadata, data_dir):
        print(f"{task.spec.name}: {len(task.documents):,} documents ready")


@app.command()
def inspect(
    tasks: Tasks,
    tokenizer: Annotated[str | None, typer.Option(help="Add token counts for this tokenizer.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, by task.")] = False,
    num_fewshot: Annotated[int | None, typer.Option("--num-fewshot", "--num_fewshot", min=0)] = None,
    chat: Annotated[bool, typer.Option("--apply-chat-template", "--apply_chat_template")] = False,
    metadata: Metadata = None,
    data_dir: DataDir = None,
) -> None:
    """Show size, labels, lengths, trivial baseline, leakage and token cost of TASKS."""
    from lm_eval_legal import inspection

    loaded = tokenizer and inspection.load_tokenizer(tokenizer, chat)
    facts = {}
    for task, shots in _load(tasks, metadata, data_dir):
        facts[task.spec.name] = inspection.inspect_task(
            task, shots if num_fewshot is None else num_fewshot, loaded, chat
        )
        if not as_json:
            print(task.spec.name)
            for name, value in inspection.describe(facts[task.spec.name]):
                print(f"  {name:<15}" + value.replace("\n", "\n" + " " * 17))
    if as_json:
        print(json.dumps(facts, indent=2))


def _load(
    names: list[str], metadata: list[str] | None, data_dir: Path | None
) -> "Iterator[tuple[Task, int]]":
    """Each task with its default number of examples."""
    from lm_eval_legal.protocol.settings import Settings
    from lm_eval_legal.tasks import catalog
    from lm_eval_legal.tasks.kinds import load_task
    from lm_eval_legal.tasks.spec import TaskSpec

    given = _settings(metadata, data_dir)
    for config in catalog.resolve(names):
        settings = Settings.from_metadata(config.get("metadata", {}) | given)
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


def main() -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except LegalError as error:
        sys.exit(f"lm-eval-legal: {error}")
