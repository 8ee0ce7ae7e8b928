"""A report in the terminal, or as Markdown, CSV, JSON or LaTeX. Every string from a user or a model is escaped."""

import csv
import io
import json
from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Table as TerminalTable
from rich.text import Text

from lm_eval_legal.reports.leaderboards import remarks
from lm_eval_legal.reports.report import LEGEND, Report, rounded
from lm_eval_legal.reports.tables import Question, Table
from lm_eval_legal.text import printable

_MARKDOWN = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "\n": "<br>", "$": "&#36;", "@": "&#64;"} | {
    mark: "\\" + mark for mark in "\\`*_[]|~#!"
}
_LATEX_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a row's closing \\, these would be read as its options.
        "[": "{[}",
        "*": "{*}",
        "\n": " ",
    }
)
_LATEX_OPENING = r"""% For \input. Needs booktabs and, for most languages, XeLaTeX or LuaLaTeX.
% With graphicx, wide tables shrink to fit.
\providecommand{\legaltable}[1]{\par\noindent\sbox0{#1}%
\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0\par\smallskip}"""
_BLOCK_COLUMNS = 8
_LINE_CHARS, _EM_PER_CHAR = 40, 0.6


def as_markdown(report: Report) -> str:
    def escaped(text: object) -> str:
        return printable(text).translate(str.maketrans(_MARKDOWN)).replace("://", ":&#47;/")

    lines = ["# Legal evaluation report", "", escaped(LEGEND)]
    for section in report.sections:
        lines += ["", f"## {escaped(section.title)}"]
        for table in section.tables:
            rule = ["--:" if table.is_numeric(column) else "---" for column in range(len(table.header))]
            header, *body = (list(map(escaped, row)) for row in table.all_rows)
            rows = [header, rule, *body]
            lines += ["", f"### {escaped(table.title)}", "", *(f"| {' | '.join(row)} |" for row in rows)]
            lines += ["", escaped(table.note)] if table.note else []
    return "\n".join(lines) + "\n"


def as_csv(report: Report) -> str:
    """Writes a row for each model on each leaderboard."""

    def text(value: str) -> str:
        # A spreadsheet would run it as a formula.
        return ("'" if value.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(value)

    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    numbers = ["score", "low", "high", "baseline", "unparsed", "cut", "truncated", "failed"]
    writer.writerow(
        ["task", "model", "protocol", "metric", "data", "rank", "tied", "documents", *numbers, "remarks"]
    )
    for board in report.boards:
        data = " ".join(str(data) for _, data in board.columns)
        for standing in board.everyone:
            rates = (
                standing.mean(name) if all(name in result.scores for result in standing.results) else None
                for name in numbers[4:]
            )
            scores = (standing.score, *standing.interval, standing.baseline)
            writer.writerow(
                [
                    *map(text, (board.name, standing.system.model, standing.protocol, board.metric, data)),
                    *(standing.rank or "", standing.tied, sum(result.size for result in board.results)),
                    *(rounded(board.metric, value) for value in scores),
                    *("" if rate is None else rounded("", rate) for rate in rates),
                    text(remarks(standing)),
                ]
            )
    return output.getvalue()


def as_json(report: Report) -> str:
    return json.dumps(report.data(), indent=1) + "\n"


def show(report: Report, with_details: bool) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 10_000
    console.print(LEGEND)
    for section in report.sections:
        if with_details or section.question is not Question.WHY:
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


def as_latex(report: Report) -> str:
    lines = [_LATEX_OPENING, _in_latex(LEGEND)]
    for section in report.sections:
        lines += ["", rf"\section*{{{_in_latex(section.title)}}}"]
        for table in section.tables:
            lines += ["", rf"\subsection*{{{_in_latex(table.title)}}}"]
            for block in table.blocks(_BLOCK_COLUMNS):
                lines += _tabular(block)
            lines += ["", _in_latex(table.note)]
    return "\n".join(lines) + "\n"


def _tabular(table: Table) -> Iterator[str]:
    kinds = "".join(_column_kind(table, column) for column in range(len(table.header)))
    header, *body = (" & ".join(map(_in_latex, row)) + r" \\" for row in table.all_rows)
    yield rf"\legaltable{{\begin{{tabular}}{{{kinds}}}"
    yield from (r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}}")


def _column_kind(table: Table, column: int) -> str:
    """Chooses a column's alignment. Long cells wrap, in a column that holds their longest word."""
    cells = [str(row[column]) for row in table.all_rows]
    if max(map(len, cells)) <= _LINE_CHARS:
        return "r" if table.is_numeric(column) else "l"
    longest = max((len(word) for cell in cells for word in cell.split()), default=0)
    return f"p{{{_EM_PER_CHAR * min(max(longest, _LINE_CHARS / 2), 2 * _LINE_CHARS):.0f}em}}"


def _in_latex(text: object) -> str:
    return printable(text).translate(_LATEX_ESCAPES)
