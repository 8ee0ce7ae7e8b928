"""A report as one HTML page that needs no network. Its tables need no script; sorting and the documents do."""

import gzip
from base64 import b64encode
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
import msgspec

from lm_eval_legal import __version__
from lm_eval_legal.messages import LegalError, progress
from lm_eval_legal.reports.browsing import HOW_CHOSEN, Browser
from lm_eval_legal.reports.leaderboards import title, view
from lm_eval_legal.reports.render.charts import picture
from lm_eval_legal.reports.report import LEGEND, Report
from lm_eval_legal.reports.tables import Question, Table, Value
from lm_eval_legal.scoring.metrics import BPB
from lm_eval_legal.text import printable, sha256

_FOLDER = Path(__file__).parent
# The documents get what the tables leave of a page of this size, and never less than the second figure.
_PAGE_BYTES, _LEAST_DOCUMENT_BYTES = 17 * 10**6, 4 * 10**6
_MOST_DOCUMENTS, _TRIAL_DOCUMENTS = 200, 4


def as_html(report: Report, whole_tasks: Sequence[str] = (), with_texts: bool = True) -> str:
    """Writes the page. `whole_tasks` are names or patterns of the tasks to embed with all their documents."""
    browsers = _browsers(report, whole_tasks, with_texts)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests["value"] = lambda cell: isinstance(cell, Value)
    environment.globals |= {
        "picture": partial(picture, styles={}),
        "query": urlencode,
        "column_names": _column_names,
    }
    tables: Any = environment.get_template("tables.jinja").module
    parts = {
        question: tables.sections([one for one in report.sections if one.question is question])
        for question in Question
    }
    room = max(
        _LEAST_DOCUMENT_BYTES, _PAGE_BYTES - sum(len(printable(one).encode()) for one in parts.values())
    )
    script = (_FOLDER / "page.js").read_text(encoding="utf-8")
    page = environment.get_template("page.jinja").render(
        Question=Question,
        parts=parts,
        tasks=[_task(browser, room // len(browsers)) for browser in progress(browsers, "Adding documents")],
        with_texts=with_texts,
        how_chosen=HOW_CHOSEN,
        most_columns=max(len(table.header) for section in report.sections for table in section.tables),
        legend=LEGEND,
        version=__version__,
        script=script,
        script_hash=b64encode(bytes.fromhex(sha256([script.encode()]))).decode(),
    )
    return printable(page)


def _browsers(report: Report, whole_tasks: Sequence[str], with_texts: bool) -> list[Browser]:
    boards = [board for board in report.boards if not board.group_size and board.metric != BPB]
    boards = [board for board in boards if any(standing.samples for standing in board.standings)]
    for pattern in whole_tasks:
        if not any(fnmatchcase(board.name, pattern) for board in boards):
            names = ", ".join(dict.fromkeys(board.name for board in boards)) or "none; run with --log_samples"
            raise LegalError(f"--all-documents names {pattern}, but the tasks with samples are: {names}.")
    return [
        Browser(board, with_texts, any(fnmatchcase(board.name, pattern) for pattern in whole_tasks))
        for board in boards
    ]


def _task(browser: Browser, room: int) -> dict[str, Any]:
    """Gives what the script needs of a task. Its documents are unpacked only when it is chosen."""
    board, order = browser.board, browser.most_telling()
    documents = browser.documents(order) if browser.is_whole else _as_many_as_fit(browser, order, room)
    return view(board) | {
        "title": printable(title(board)),
        "metric": board.metric,
        "hasLabels": bool(board.results[0].record.labels),
        "models": [printable(name) for name in browser.models],
        "total": len(order),
        "packed": _packed(documents),
    }


def _as_many_as_fit(browser: Browser, order: Sequence[int], room: int) -> list[dict[str, Any]]:
    documents = browser.documents(order[:_TRIAL_DOCUMENTS])
    while len(documents) < min(len(order), _MOST_DOCUMENTS):
        fitting = min(_MOST_DOCUMENTS, len(documents) * room // len(_packed(documents)))
        if fitting <= 1.1 * len(documents) and fitting < min(len(order), _MOST_DOCUMENTS):
            break
        documents += browser.documents(order[len(documents) : fitting])
    while len(documents) > 1 and len(_packed(documents)) > room:
        documents = documents[: len(documents) * 9 // 10]
    return documents


def _packed(documents: list[dict[str, Any]]) -> str:
    return b64encode(gzip.compress(msgspec.json.encode(documents), compresslevel=6, mtime=0)).decode()


def _column_names(table: Table) -> str:
    """Writes the headings as CSS strings, which label the cells where a table is too wide to stay a grid."""

    def escaped(text: str) -> str:
        return "".join(
            one if one.isalnum() or one in " _,%" else f"\\{ord(one):x} " for one in printable(text)
        )

    return ";".join(f"--c{place}:'{escaped(name)}'" for place, name in enumerate(table.header, start=1))
