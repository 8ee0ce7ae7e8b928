"""The `lm-eval-legal` command. Each verb imports what it needs, so that `--help` is quick."""

import logging
import sys

import typer

from lm_eval_legal.cli import data, results, tools
from lm_eval_legal.messages import LegalError, log

app = typer.Typer(
    help="MultiEURLEX and Multi-Legal-Bench for lm-evaluation-harness. Evaluate with the stock `lm_eval` command.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for verb in (
    data.path,
    data.fetch,
    data.inspect,
    results.report,
    results.rescore,
    results.export,
    results.verify,
    tools.build,
    tools.train,
    tools.attention,
):
    app.command()(verb)


def main() -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (LegalError, OSError) as error:
        sys.exit(f"lm-eval-legal: {error}")
