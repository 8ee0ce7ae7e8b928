"""A report in the terminal."""

from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Table as TerminalTable
from rich.text import Text

from lm_eval_legal.reports.formats import is_numeric, printable
from lm_eval_legal.reports.report import LEGEND, Report
from lm_eval_legal.reports.tables import Table


def show(report: Report, with_details: bool) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 10_000
    console.print(LEGEND)
    for section in report.sections:
        if with_details or not section.is_detail:
            console.print(f"\n{printable(section.title)}", style="bold underline")
            for table in section.tables:
                console.print(f"\n{printable(table.title)}", style="bold")
                for part in _parts_that_fit(table, console.width):
                    console.print(part)
                if table.note:
                    console.print(printable(table.note), style="dim")


def _parts_that_fit(table: Table, width: int) -> Iterator[TerminalTable]:
    """A heat map of 23 languages is too wide for a terminal: its columns go on in another block."""
    is_wide = len(table.header) > 12
    step = max(4, (width - 50) // 9) if is_wide else len(table.header)
    for start in range(2, max(3, len(table.header)), step):
        shown = [0, 1, *range(start, min(start + step, len(table.header)))]
        part = TerminalTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for column in shown:
            numeric = is_numeric(table, column)
            part.add_column(
                Text(printable(table.header[column])), justify="right" if numeric else "left", overflow="fold"
            )
        for row in (*table.rows, *table.references):
            part.add_row(
                *(Text(printable(row[column])) for column in shown), style="" if row in table.rows else "dim"
            )
        yield part
