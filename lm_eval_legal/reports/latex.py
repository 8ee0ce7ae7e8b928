"""A report as a LaTeX fragment, with every string escaped."""

from collections.abc import Iterator

from lm_eval_legal.reports.formats import printable
from lm_eval_legal.reports.report import LEGEND, Report
from lm_eval_legal.reports.tables import Table

_ESCAPES = str.maketrans(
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
_OPENING = r"""% For \input. Needs booktabs and, for most languages, XeLaTeX or LuaLaTeX.
% With graphicx, wide tables shrink to fit.
\providecommand{\legaltable}[1]{\par\noindent\sbox0{#1}%
\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0\par\smallskip}"""
_BLOCK_COLUMNS = 8
_LINE_CHARS, _EM_PER_CHAR = 40, 0.6


def latex(report: Report) -> str:
    lines = [_OPENING, _escaped(LEGEND)]
    for section in report.sections:
        lines += ["", rf"\section*{{{_escaped(section.title)}}}"]
        for table in section.tables:
            lines += ["", rf"\subsection*{{{_escaped(table.title)}}}"]
            for block in table.blocks(_BLOCK_COLUMNS):
                lines += _tabular(block)
            lines += ["", _escaped(table.note)]
    return "\n".join(lines) + "\n"


def _tabular(table: Table) -> Iterator[str]:
    kinds = "".join(_column_kind(table, column) for column in range(len(table.header)))
    header, *body = (" & ".join(map(_escaped, row)) + r" \\" for row in table.all_rows)
    yield rf"\legaltable{{\begin{{tabular}}{{{kinds}}}"
    yield from (r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}}")


def _column_kind(table: Table, column: int) -> str:
    """Long cells wrap, in a column that holds their longest word, or it would print over the score beside it."""
    cells = [str(row[column]) for row in table.all_rows]
    if max(map(len, cells)) <= _LINE_CHARS:
        return "r" if table.is_numeric(column) else "l"
    longest = max((len(word) for cell in cells for word in cell.split()), default=0)
    return f"p{{{_EM_PER_CHAR * min(max(longest, _LINE_CHARS / 2), 2 * _LINE_CHARS):.0f}em}}"


def _escaped(text: object) -> str:
    return printable(text).translate(_ESCAPES)
