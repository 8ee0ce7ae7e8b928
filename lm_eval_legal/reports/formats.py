"""A report as Markdown, CSV or JSON. Names and replies come from users and models, so every string is escaped."""

import csv
import io
import json
import re

from lm_eval_legal.reports.report import LEGEND, Report, in_percent

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "\n": "<br>", "$": "&#36;", "@": "&#64;"} | {
    mark: "\\" + mark for mark in "\\`*_[]|~#!"
}


def printable(text: object) -> str:
    return _CONTROL.sub("\ufffd", str(text).replace("\r\n", "\n"))


def markdown(report: Report) -> str:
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
    """One row for each model on each leaderboard."""

    def text(value: str) -> str:
        # A spreadsheet would run it as a formula.
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)

    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    numbers = ["score", "low", "high", "baseline", "unparsed", "cut", "truncated", "failed"]
    writer.writerow(["task", "model", "protocol", "metric", "data", "rank", "tied", "documents", *numbers])
    for board in report.boards:
        data = " ".join(signature for _, signature in board.columns)
        for standing in board.standings:
            rates = (
                standing.mean(name) if name in standing.entries[0].scores else None for name in numbers[4:]
            )
            values = (standing.score, *standing.interval, board.baseline, *rates)
            writer.writerow(
                [
                    *map(text, (board.name, standing.system.model, standing.protocol, board.metric, data)),
                    *(standing.rank, standing.tied, sum(entry.size for entry in board.entries)),
                    *("" if value is None else in_percent(value) for value in values),
                ]
            )
    return output.getvalue()


def as_json(report: Report) -> str:
    return json.dumps(report.data(), indent=1) + "\n"
