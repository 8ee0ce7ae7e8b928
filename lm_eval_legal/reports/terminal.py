"""A report in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table as TerminalTable
from rich.text import Text

from lm_eval_legal.reports.formats import printable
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
                for block in table.blocks(max(4, (console.width - 50) // 9)):
                    console.print(_drawn(block))
                if table.note:
                    console.print(printable(table.note), style="dim")


def _drawn(table: Table) -> TerminalTable:
    drawn = TerminalTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, name in enumerate(table.header):
        drawn.add_column(
            Text(printable(name)), justify="right" if table.is_numeric(column) else "left", overflow="fold"
        )
    for rows, style in ((table.rows, ""), (table.references, "dim")):
        for row in rows:
            drawn.add_row(*(Text(printable(cell)) for cell in row), style=style)
    return drawn
