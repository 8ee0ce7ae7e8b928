"""The `lm-eval-legal` command. Each verb imports what it needs, so that `--help` is quick."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator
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


@app.command()
def report(
    paths: Annotated[list[Path], typer.Argument(help="Result files, or folders with any in them.")],
    html: Annotated[Path | None, typer.Option(help="Write one self-contained page.")] = None,
    markdown: Annotated[Path | None, typer.Option("--markdown", "--md", help="Write Markdown.")] = None,
    csv: Annotated[Path | None, typer.Option(help="Write a row per model and task.")] = None,
    latex: Annotated[Path | None, typer.Option(help="Write LaTeX tables.")] = None,
    as_json: Annotated[Path | None, typer.Option("--json", help="Write everything as data.")] = None,
    details: Annotated[bool, typer.Option("--details", help="Also print each task's tables.")] = False,
    label_bands: Annotated[
        bool,
        typer.Option("--label-bands", help="Read the training split, to score rare and unseen labels apart."),
    ] = False,
    data_dir: Annotated[Path | None, typer.Option(help="Where that split is. Implies --label-bands.")] = None,
) -> None:
    """Rank the models in result files, with intervals, paired tests and baselines."""
    from lm_eval_legal.reports import formats, page
    from lm_eval_legal.reports.report import Report
    from lm_eval_legal.writing import replacing

    label_bands |= bool(data_dir)
    made = Report.of(paths, label_bands, _data_dir(None, data_dir) if label_bands else None)
    writers = (page.html, formats.markdown, formats.as_csv, formats.latex, formats.as_json)
    for file, write in zip((html, markdown, csv, latex, as_json), writers, strict=True):
        if file:
            with replacing(file) as output:
                output.write(write(made))
    formats.show(made, details)


@app.command()
def rescore(
    path: Annotated[Path, typer.Argument(help="Results with samples; with --task, a JSONL of id and reply.")],
    task: Annotated[str | None, typer.Option(help="The task that a JSONL answers.")] = None,
    model: Annotated[
        str | None, typer.Option(help="Who answered the JSONL. Default: the file's name.")
    ] = None,
    metadata: Metadata = None,
    data_dir: DataDir = None,
) -> None:
    """Score logged replies again, and write new result files beside the old."""
    from lm_eval_legal.reports import answers, rescoring, runs

    if task:
        tasks = [loaded for loaded, _ in _load([task], metadata, data_dir)]
        if len(tasks) > 1:
            raise LegalError(f"{task} is {len(tasks)} tasks. Name the one that the file answers.")
        written: Iterable[runs.ResultFile] = [answers.score_answers(path, tasks[0], model or path.stem)]
    elif path.suffix == ".jsonl":
        raise LegalError(
            f"Name the task that {path} answers with --task, or give a results file or its folder."
        )
    else:
        written = map(rescoring.rescore, runs.with_samples(runs.find_results([path])))
    for file in written:
        print(file.path)
        for entry in file.entries:
            print(f"  {entry.task}: {entry.kind.headline} {entry.scores[entry.kind.headline]:.1%}")


@app.command()
def export(
    path: Annotated[Path, typer.Argument(help="A results file, or a folder with one model's.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    model: Annotated[str | None, typer.Option(help="Which model, if PATH has several.")] = None,
    allow_nonstandard: Annotated[
        bool, typer.Option("--allow-nonstandard", help="Export, with the reasons.")
    ] = False,
) -> None:
    """Check a run and write it as a leaderboard submission."""
    from lm_eval_legal.reports import export

    print(*export.export(path, out, model, allow_nonstandard), sep="\n")


@app.command()
def build(
    source: Annotated[str, typer.Argument(help="A CSV, JSONL or Parquet file, or owner/name on the Hub.")],
    task: Annotated[str, typer.Option(help="ctc, jfc, cop, ne, ccp, or a name of your own.")],
    country: Annotated[str, typer.Option(help="A code such as pl or de.")],
    out: Annotated[Path, typer.Option(help="The data folder to write the cell into.")],
    text_column: str = "text",
    label_column: str = "label",
    id_column: Annotated[str | None, typer.Option(help="Default: id, or else a hash of the text.")] = None,
    date_column: Annotated[str | None, typer.Option(help="Default: date, if there is one.")] = None,
    date_format: Annotated[
        str | None, typer.Option(help="As for strptime; only for ambiguous dates.")
    ] = None,
    size: Annotated[int, typer.Option(min=1, help="Test rows at most.")] = 1000,
    pool_size: Annotated[int, typer.Option(min=0, help="Example rows at most.")] = 10,
    min_chars: Annotated[int, typer.Option(min=0)] = 2000,
    max_chars: Annotated[int, typer.Option(min=1)] = 30_000,
    years: Annotated[str | None, typer.Option(help="Keep only these, as in 2020-2025.")] = None,
    balance: Annotated[bool, typer.Option(help="Take the labels in equal numbers where possible.")] = True,
    spread_years: Annotated[
        bool, typer.Option(help="Take the years in equal numbers where possible.")
    ] = True,
    deduplicate: Annotated[bool, typer.Option(help="Keep one row of each text.")] = True,
    extract_facts: Annotated[bool, typer.Option(help="For cop: keep only the facts of a decision.")] = True,
    seed: int = 0,
    instruction: Annotated[str | None, typer.Option(help="The question to put to the model.")] = None,
    encoding: Annotated[str, typer.Option(help="Of a CSV file.")] = "utf-8-sig",
    config: Annotated[str | None, typer.Option(help="Of a Hub dataset.")] = None,
    split: Annotated[str, typer.Option(help="Of a Hub dataset.")] = "train",
    revision: Annotated[str | None, typer.Option(help="Of a Hub dataset.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", "--force", help="Replace the cell.")] = False,
) -> None:
    """Sample a registry export into a cell that lm_eval can run."""
    from lm_eval_legal.building import task_file
    from lm_eval_legal.building.build import Build, summary
    from lm_eval_legal.building.decisions import Filters
    from lm_eval_legal.building.exports import Export
    from lm_eval_legal.building.sampling import Sampling
    from lm_eval_legal.building.years import year_range
    from lm_eval_legal.mlb.registries import Cell

    cell = Cell(task.lower(), country.lower())
    columns = {
        "text": text_column,
        "label": label_column,
        "id": id_column or "id",
        "date": date_column or "date",
    }
    optional = frozenset(
        role for role, given in (("id", id_column), ("date", date_column or years)) if not given
    )
    filters = Filters(
        min_chars,
        max_chars,
        year_range(years),
        date_format,
        extract_facts and cell.task == "cop",
        spread_years or bool(years),
    )
    sampling = Sampling(size, pool_size, balance, spread_years, deduplicate, seed)
    export = Export(source, columns, optional, encoding, config, split, revision)
    folder = out / "mlb" / str(cell)
    print(*summary(Build(export, cell, filters, sampling).write(folder, instruction, overwrite)), sep="\n")
    print(f"Wrote {folder}. Run it with:\n  {task_file.command(cell, out, folder)}")


@app.command()
def train(
    method: Annotated[str, typer.Option(help="prior, tfidf, encoder, luke or lora.")],
    out: Annotated[Path, typer.Option(help="The model's folder. An interrupted run in it goes on.")],
    level: Annotated[str, typer.Option(help="1, 2, 3 or all.")] = "3",
    languages: Annotated[str, typer.Option(help="To train on, with commas; or all.")] = "en",
    model: Annotated[
        str | None, typer.Option("--model", "--pretrained", help="The model to start from.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1)] = None,
    learning_rate: Annotated[float | None, typer.Option(min=0)] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Per process.")] = None,
    max_length: Annotated[int | None, typer.Option(min=8, help="Tokens.")] = None,
    max_chars: Annotated[int | None, typer.Option(min=1, help="Of a law; 4,000 as in evaluation.")] = None,
    dev_size: Annotated[int | None, typer.Option(min=1, help="Laws that choose the checkpoint.")] = None,
    freeze_blocks: Annotated[
        int, typer.Option(min=0, help="Freeze the embeddings and the first blocks.")
    ] = 0,
    adapters: Annotated[bool, typer.Option("--adapters", help="Train only adapters and the head.")] = False,
    seed: int = 0,
    metadata: Metadata = None,
    data_dir: DataDir = None,
) -> None:
    """Train a MultiEURLEX classifier or a LoRA adapter."""
    from lm_eval_legal.training import train as training
    from lm_eval_legal.training.options import Options

    options = Options(
        *(method, level, languages.split(","), model, epochs, learning_rate, batch_size),
        *(max_length, max_chars, dev_size, freeze_blocks, adapters, seed),
    )
    if note := training.train(options.checked(), _data_dir(metadata, data_dir), out):
        print(
            f"Wrote {out}, with mRP {note.dev_mrp:.1%} on dev. Evaluate it with:\n  {training.command(note, out)}"
        )


def _data_dir(metadata: list[str] | None, data_dir: Path | None) -> Path | None:
    from lm_eval_legal.protocol.settings import Settings

    return Settings.from_metadata(_settings(metadata, data_dir)).data_dir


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


if __name__ == "__main__":  # As `accelerate launch -m` starts it.
    main()
