"""The verbs that read a run's results."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from lm_eval_legal.cli.options import DataDir, Metadata, data_folder, given_settings
from lm_eval_legal.messages import LegalError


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
    from lm_eval_legal.io.writing import replacing
    from lm_eval_legal.reports.render import page, text
    from lm_eval_legal.reports.report import Report

    label_bands |= bool(data_dir)
    made = Report.of(paths, label_bands, data_folder(None, data_dir) if label_bands else None)
    writers = (page.as_html, text.as_markdown, text.as_csv, text.as_latex, text.as_json)
    for file, write in zip((html, markdown, csv, latex, as_json), writers, strict=True):
        if file:
            with replacing(file) as output:
                output.write(write(made))
    text.show(made, details)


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
    from lm_eval_legal import catalog
    from lm_eval_legal.reports.load import Run, find_runs, with_samples
    from lm_eval_legal.reports.rescore import rescore_run, score_file

    if task:
        loaded = catalog.load_task(catalog.one_leaf(task), given_settings(metadata, data_dir))
        written: Iterable[Run] = [score_file(path, loaded, model or path.stem)]
    elif path.suffix == ".jsonl":
        raise LegalError(
            f"Name the task that {path} answers with --task, or give a results file or its folder."
        )
    else:
        written = map(rescore_run, with_samples(find_runs([path])))
    for run in written:
        print(run.path)
        for result in run.results:
            print(f"  {result.task}: {result.kind.headline} {result.score:.1%}")


def export(
    path: Annotated[Path, typer.Argument(help="A results file, or a folder with one model's.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    model: Annotated[str | None, typer.Option(help="Which model, if PATH has several.")] = None,
    allow_nonstandard: Annotated[
        bool, typer.Option("--allow-nonstandard", help="Export, with the reasons.")
    ] = False,
) -> None:
    """Check a run and write it as a leaderboard submission."""
    from lm_eval_legal.reports import submissions

    print(*submissions.export(path, out, model, allow_nonstandard), sep="\n")
