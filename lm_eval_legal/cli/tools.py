"""The verbs that make a cell from a registry export, train a model, and look into trained models."""

from pathlib import Path
from typing import Annotated

import typer

from lm_eval_legal.cli.options import DataDir, Metadata, data_folder
from lm_eval_legal.messages import LegalError
from lm_eval_legal.text import printable


def build(
    source: Annotated[
        str, typer.Argument(help="A file, a folder, a pattern in quotes, or owner/name on the Hub.")
    ],
    task: Annotated[str, typer.Option(help="ctc, jfc, cop, ne, ccp, or a name of your own.")],
    country: Annotated[str, typer.Option(help="A code such as pl or de.")],
    out: Annotated[Path, typer.Option(help="The data folder to write the cell into.")],
    text_column: Annotated[
        str, typer.Option(help="Write a.b for a nested one, and 'a|b' for either.")
    ] = "text",
    label_column: str = "label",
    id_column: Annotated[str | None, typer.Option(help="Default: id, or else a hash of the text.")] = None,
    date_column: Annotated[str | None, typer.Option(help="Default: date, if there is one.")] = None,
    date_format: Annotated[
        str | None, typer.Option(help="As for strptime; only for ambiguous dates.")
    ] = None,
    ranking: Annotated[
        bool, typer.Option("--ranking", help="Rank labels, where a decision has several.")
    ] = False,
    label_separator: Annotated[str | None, typer.Option(help="Between the labels in one field.")] = None,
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
    from lm_eval_legal.mlb.registries import Cell
    from lm_eval_legal.tools.build import Build, command, preview, summary
    from lm_eval_legal.tools.build.decisions import Filters
    from lm_eval_legal.tools.build.exports import Export
    from lm_eval_legal.tools.build.sampling import Sampling
    from lm_eval_legal.tools.build.years import year_range

    cell = Cell(task.lower(), country.lower(), ranking)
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
        min_chars=min_chars,
        max_chars=max_chars,
        years=year_range(years),
        date_format=date_format,
        extract_facts=extract_facts and cell.asks_for_outcome,
        read_dates=spread_years or bool(years),
        label_separator=label_separator,
    )
    sampling = Sampling(size, pool_size, balance, spread_years, deduplicate, seed)
    export = Export(source, columns, optional, encoding, config, split, revision)
    folder = out / "mlb" / str(cell)
    manifest = Build(export, cell, filters, sampling).write(folder, instruction, overwrite)
    print(*map(printable, [*summary(manifest), *preview(cell, out, folder)]), sep="\n")
    print(f"\nWrote {folder}. Run it with:\n  {command(cell, out, folder)}")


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
    from lm_eval_legal.tools.train import job
    from lm_eval_legal.tools.train.data import Options

    options = Options(
        method=method,
        level=level,
        languages=languages.split(","),
        model=model,
        epochs=epochs,
        learning_rate=learning_rate,
        batch_size=batch_size,
        max_length=max_length,
        max_chars=max_chars,
        dev_size=dev_size,
        freeze_blocks=freeze_blocks,
        adapters=adapters,
        seed=seed,
    )
    if note := job.train(options.checked(), data_folder(metadata, data_dir), out):
        print(
            f"Wrote {out}, with mRP {note.dev_mrp:.1%} on dev. Evaluate it with:\n  {job.command(note, out)}"
        )


def attention(
    model: Annotated[Path, typer.Argument(help="The folder of an encoder from `train`.")],
    other: Annotated[Path, typer.Argument(help="The encoder to compare it with.")],
    chart: Annotated[Path | None, typer.Option(help="An SVG file to draw the differences into.")] = None,
    language: Annotated[str, typer.Option(help="Of the test laws.")] = "en",
    limit: Annotated[int | None, typer.Option(min=1, help="Read only the first test laws.")] = None,
    metadata: Metadata = None,
    data_dir: DataDir = None,
) -> None:
    """Compare how much two encoders attend to the most frequent terms of each label."""
    from lm_eval_legal.io.writing import replacing

    try:
        from lm_eval_legal.tools.train.attention import as_svg, as_table, compare
    except ModuleNotFoundError as error:
        raise LegalError(f"attention needs {error.name}. Install the pack's `train` extra.") from None

    curves = compare(model, other, language, limit, data_folder(metadata, data_dir))
    title = printable(f"{model} minus {other}")
    print(f"Mean reciprocal rank of each label's k most frequent terms, {title}:", as_table(curves), sep="\n")
    if chart:
        with replacing(chart) as output:
            output.write(as_svg(curves, title))
