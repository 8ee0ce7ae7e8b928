"""The verb that trains a model."""

from pathlib import Path
from typing import Annotated

import typer

from lm_eval_legal.cli.options import DataDir, Metadata, data_folder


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
    if note := training.train(options.checked(), data_folder(metadata, data_dir), out):
        print(
            f"Wrote {out}, with mRP {note.dev_mrp:.1%} on dev. Evaluate it with:\n  {training.command(note, out)}"
        )
