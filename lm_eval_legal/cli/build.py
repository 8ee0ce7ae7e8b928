"""The verb that makes a cell of a registry export."""

from pathlib import Path
from typing import Annotated

import typer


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
