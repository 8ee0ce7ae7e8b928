"""The verbs that read a run's results."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from lm_eval_legal.cli.options import DataDir, Metadata, data_folder, given_settings
from lm_eval_legal.messages import LegalError
from lm_eval_legal.scoring.metrics import written as written_score
from lm_eval_legal.text import printable, squeeze

_TRAINING_FILES = ("train.jsonl", "multi_eurlex.tar.gz")


def report(
    paths: Annotated[list[Path], typer.Argument(help="Result files and submissions, or folders of them.")],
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
    data_dir: Annotated[
        Path | None,
        typer.Option(help="The data for submissions. A training split in it implies --label-bands."),
    ] = None,
    all_documents: Annotated[
        list[str] | None, typer.Option(metavar="TASK", help="Put every document of this task into the page.")
    ] = None,
    no_texts: Annotated[
        bool, typer.Option("--no-texts", help="Leave the documents' texts out of the page.")
    ] = False,
) -> None:
    """Rank the models in result files and submissions, with intervals, paired tests and baselines."""
    from lm_eval_legal.io.writing import replacing
    from lm_eval_legal.reports.render import page, text
    from lm_eval_legal.reports.report import Report

    if (all_documents or no_texts) and not html:
        raise LegalError("--all-documents and --no-texts change the page. Add --html FILE.")
    label_bands |= bool(
        data_dir and any((data_dir / "multieurlex" / name).exists() for name in _TRAINING_FILES)
    )
    made = Report.of(paths, label_bands, data_folder(None, data_dir))
    whole_tasks = [name.strip() for names in all_documents or () for name in names.split(",")]
    as_html = partial(page.as_html, whole_tasks=whole_tasks, with_texts=not no_texts)
    writers: list[Callable[[Report], str]] = [
        as_html,
        text.as_markdown,
        text.as_csv,
        text.as_latex,
        text.as_json,
    ]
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
    from lm_eval_legal.reports.load import find_runs, with_samples
    from lm_eval_legal.reports.rescore import rescore_run, score_file
    from lm_eval_legal.reports.runs import Run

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
            unit = "" if result.record.data.is_gold_only else "%"
            print(f"  {result.task}: {result.headline} {written_score(result.headline, result.score)}{unit}")


def export(
    path: Annotated[Path, typer.Argument(help="A results file, or a folder with one model's.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    model: Annotated[str | None, typer.Option(help="Which model, if PATH has several.")] = None,
    allow_nonstandard: Annotated[
        bool, typer.Option("--allow-nonstandard", help="Export, with the reasons.")
    ] = False,
) -> None:
    """Check a run and write it as a leaderboard submission."""
    from lm_eval_legal.reports.export import export

    print(*export(path, out, model, allow_nonstandard), sep="\n")


def verify(
    submissions: Annotated[list[Path], typer.Argument(help="Submissions, or folders of them.")],
    data_dir: Annotated[
        Path | None, typer.Option(help="Score on this data, and not on the official.")
    ] = None,
    allow_nonstandard: Annotated[
        bool, typer.Option("--allow-nonstandard", help="Pass a run that says truly that it is not standard.")
    ] = False,
) -> None:
    """Score submitted replies again on the official data, and check that they are complete and standard."""
    from lm_eval_legal.reports.reference import Reference
    from lm_eval_legal.reports.verify import verify

    reference = Reference(data_folder(None, data_dir))
    files, refusals = verify(submissions, reference), []
    for file in files:
        if file.faults or (file.departures and not allow_nonstandard):
            refusals.append(_with_reasons(f"{file.path} is refused:", [*file.faults, *file.departures]))
            continue
        replies = sum(one.result.size for one in file.findings)
        verdict = "It is not standard:" if file.departures else "It is standard."
        heading = (
            f"{file.path} is verified: its {replies:,} replies give its scores on {reference.name}. {verdict}"
        )
        print(_with_reasons(heading, file.departures))
    if refusals:
        raise LegalError("\n".join([f"{len(refusals)} of {len(files)} submissions failed.", *refusals]))


def _with_reasons(heading: str, reasons: Iterable[str]) -> str:
    """Lists reasons under a heading. They quote a stranger's file, so none may begin a line of its own."""
    return "\n  - ".join(squeeze(printable(line)) for line in (heading, *reasons))
