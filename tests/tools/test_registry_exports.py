"""Exports in the shapes in which registries hand them out."""

import json
import re
import shlex

import openpyxl
import pytest
from lm_eval import simple_evaluate
from lm_eval.tasks import TaskManager
from support import (
    REAL_DATA,
    Scripted,
    Weighing,
    needs_real_data,
    prose,
    read_jsonl,
    save,
    scores,
    verb,
    write_jsonl,
)

from lm_eval_legal import load, score
from lm_eval_legal.io.markup import plain_text
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.prompts import numbered

ROWS = [{"id": f"d{n}", "text": f"Title {n}\n{prose(99, n)}", "label": "ab"[n % 2]} for n in range(8)]
NESTED = [{"id": row["id"], "body": {"text": row["text"]}, "tags": [{"name": row["label"]}]} for row in ROWS]
BY_PATH = ["--text-column", "body.text", "--label-column", "tags.name"]


@pytest.fixture
def build(tmp_path):
    def build(source, *options, task="ctc", country="pl"):
        cell = ["--task", task, "--country", country, "--out", tmp_path / "out", "--overwrite"]
        build.printed = verb("build", source, *cell, "--min-chars", 0, "--max-chars", 10**6, *options)
        folder = tmp_path / f"out/mlb/{task}_{country}"
        return sorted(
            read_jsonl(folder / "test.jsonl") + read_jsonl(folder / "pool.jsonl"), key=lambda row: row["id"]
        )

    return build


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (ROWS, []),
        ({"links": [{"text": "next " * 999}], "items": ROWS, "total": 8}, []),
        ({"hits": {"hits": NESTED}}, BY_PATH),
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_or_page(content, options, indent, build, tmp_path):
    (tmp_path / "e.json").write_text(json.dumps(content, indent=indent), encoding="utf-8-sig")
    assert build(tmp_path / "e.json", *options) == ROWS


def test_a_json_array_with_pythons_nan(build, tmp_path):
    rows = [row | {"text": row["text"] + ' "NaN", NaN \\' * (9999 + n)} for n, row in enumerate(ROWS)]
    gaps = [row | {"scores": [float("nan")] * 30_000} for row in rows]
    (tmp_path / "e.json").write_text(json.dumps([*gaps, {"id": "x", "text": "x", "label": float("nan")}]))
    assert build(tmp_path / "e.json") == rows


def test_a_folder_or_pattern_with_a_file_for_each_decision(build, tmp_path):
    (folder := tmp_path / "files [1]/2024").mkdir(parents=True)
    for row in ROWS:
        (folder / f"{row['id']}.json").write_text(json.dumps({"parts": [{"text": "x" * 999}], **row}))
    for name in ("README.md", "notes.txt", "._d0.json"):
        (folder / name).write_text("{")
    assert build(folder.parent) == build(tmp_path / "*/2024/d*.json") == ROWS


def test_a_spreadsheet_with_a_cover_sheet_and_a_title(build, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Exported on", "Monday"])
    sheet = book.create_sheet()
    for cells in (["Decisions"], [], ["ID", "Text", "Label"], *(list(row.values()) for row in ROWS), []):
        sheet.append(cells)
    book.save(tmp_path / "e.xlsx")
    assert build(tmp_path / "e.xlsx") == ROWS


def test_xml_has_a_column_for_each_element(build, tmp_path):
    for n, row in enumerate(ROWS):
        title, body = row["text"].split("\n")
        part = "ruling" if n % 3 else "opinion"
        (tmp_path / f"{n}.xml").write_text(
            f'<d xmlns:m="urn:m"><m:id>{row["id"]}</m:id><m:id>other</m:id><m:kind>{row["label"]}</m:kind>'
            f"<{part}>\n  <h>{title[:2]}<i>{title[2:]}</i></h>\n  <para>{body}</para></{part}></d>",
            encoding="utf-8",
        )
    assert build(tmp_path / "*.xml", "--text-column", "ruling|opinion", "--label-column", "m:kind") == ROWS


@pytest.mark.parametrize("entity", ['SYSTEM "{secret}"', '"laugh"'])
def test_xml_expands_no_entity(entity, build, tmp_path):
    (secret := tmp_path / "secret").write_text("SECRET")
    declared = entity.format(secret=secret.as_uri())
    (tmp_path / "e.xml").write_text(
        f"<!DOCTYPE d [<!ENTITY e {declared}>]><d><text>&e;</text><label>a</label></d>"
    )
    with pytest.raises(LegalError, match="declares entities"):
        build(tmp_path / "e.xml")


def test_xml_fetches_no_dtd(build, hub, tmp_path):
    hub.plain["/d.dtd"] = b""
    (tmp_path / "e.xml").write_text(
        f'<!DOCTYPE d SYSTEM "{hub.url}/d.dtd"><d><text>t</text><label>a</label></d>'
    )
    assert len(build(tmp_path / "e.xml")) == 1 and not hub.downloads


def test_a_missing_column_lists_the_others_with_a_value(build, tmp_path):
    (tmp_path / "e.json").write_text(json.dumps({"total": 8, "decisions": NESTED}))
    with pytest.raises(LegalError, match=r"(?s)no column 'text'.*  body.text: Title 0.*  tags.name: a"):
        build(tmp_path / "e.json")


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        (
            '<p>Sąd <span class="x">A.</span>\n  &amp; B.</p><div><p>Dwa<br>trzy</p></div>',
            "Sąd A. & B.\n\nDwa\ntrzy",
        ),
        (
            "<html><style>p {}</style><body><h2>WYROK</h2><script>x()</script>a &lt; b</body></html>",
            "WYROK\na < b",
        ),
        (
            "<table><tr><td><h2>WYROK</h2></td></tr><table><tr><td><p>Jeden</p><p>Dwa</p></td><td>Trzy</td></tr></table>"
            "<p>Cz<span>te</span>ry</p></table>",
            "WYROK\nJeden\nDwa\nTrzy\nCztery",
        ),
        (r"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0 Times;}}\'d1\'f3\'e4\par \b 2\b0 .}", "Суд\n2."),
        *(
            (text, text)
            for text in ("a < b and  c > d", "<verdachte> en <naam>", "the tag </p> &amp; <b", "<a> said")
        ),
    ],
)
def test_markup_becomes_plain_text(text, plain):
    assert re.sub("\n+", "\n", plain_text(text).strip()) == re.sub("\n+", "\n", plain)


def test_length_is_measured_without_markup(build, tmp_path):
    rows = [{"text": f'<p class="{"x" * 500}">{"y" * size}</p>', "label": "a"} for size in (50, 150)]
    (kept,) = build(write_jsonl(tmp_path / "e.jsonl", rows), "--min-chars", 100, "--max-chars", 200)
    assert kept["text"] == "y" * 150


@pytest.mark.parametrize(
    "gold", [[{"kind": "act", "number": 89, "year": 2012}], {"law": "k.c.", "nr": "5"}, [5]]
)
def test_a_norm_of_an_unknown_shape_is_an_error(gold, build, tmp_path):
    with pytest.raises(LegalError, match=r"line 1: .* is no norm of a known shape"):
        build(write_jsonl(tmp_path / "e.jsonl", [{"text": "t", "label": gold}]), task="ne")


def test_several_labels_are_left_out_or_ranked(build, tmp_path):
    labels = [["Tax; VAT", "rent"], ["rent"], ["Rent", "labour", "Tax; VAT"], ["labour"]] * 2
    source = write_jsonl(
        tmp_path / "e.jsonl", [row | {"label": own} for row, own in zip(ROWS, labels, strict=True)]
    )
    assert len(build(source, task="ccp", country="nl")) == 4 and "Dropped 4: several labels" in build.printed
    assert build.printed.count("  gold: ") == 2 and "  | Title " in build.printed
    assert build(source, "--ranking", task="ccp", country="nl")[2]["label"] == ["rent", "labour", "Tax; VAT"]
    assert build.printed.count("  gold: ") == 3
    words = shlex.split(build.printed.splitlines()[-1])

    def evaluate(model, **settings):
        metadata = {"legal_data_dir": tmp_path / "out", **settings}
        tasks = TaskManager(
            include_defaults=False, include_path=words[words.index("--include_path") + 1], metadata=metadata
        )
        return simple_evaluate(
            model, tasks=["mlb_ccp_nl"], task_manager=tasks, num_fewshot=1, bootstrap_iters=0
        )

    results = evaluate(Scripted(lambda request: numbered(["no such label", *request.doc["gold"]])))
    expected = [1 - 1 / len(sample["doc"]["gold"]) for sample in results["samples"]["mlb_ccp_nl"]]
    assert scores(results, "mlb_ccp_nl")["mrp"] == pytest.approx(sum(expected) / len(expected)) and any(
        expected
    )
    save(results, tmp_path / "results", "m")
    assert "mrp" in verb("report", tmp_path / "results", "--html", tmp_path / "r.html")
    assert scores(evaluate(Weighing(), legal_decoding="likelihood"), "mlb_ccp_nl")["r_at_5"] == 1


REGISTRIES = {
    "cz_regional.json": ("jfc", "cz", "fulltext", "decision_type", 3),
    "fr_judilibre_decision.json": ("cop", "fr", "text", "solution", 1),
    "pl_saos_page.json": ("jfc", "pl", "textContent", "judgmentType", 20),
    "pl_supreme_court.json": ("jfc", "pl", "textContent", "supremeCourtJudgmentForm", 5),
    "pl_common_courts_html.jsonl": ("jfc", "pl", "text", "label", 18),
    "nl": ("jfc", "nl", "uitspraak|conclusie", "type", 12),
}


@needs_real_data
@pytest.mark.parametrize("name", REGISTRIES)
def test_real_exports(name, build):
    task, country, text, label, count = REGISTRIES[name]
    rows = build(
        REAL_DATA / "registries" / name,
        "--text-column",
        text,
        "--label-column",
        label,
        task=task,
        country=country,
    )
    assert len(rows) == count
    assert all("\n" in row["text"] and not re.search(r"</\w+>|&\w+;", row["text"]) for row in rows)


@needs_real_data
def test_a_perfect_reply_earns_the_registries_own_norms(build, tmp_path):
    def perfect(task, replies):
        answered = {one.id: replies[one.id] for one in load(task, tmp_path / "out")}
        return score(task, answered, tmp_path / "out")["f1"]

    def articles(entry):
        listed = entry[:-1].rpartition("poz. ")[2].partition(" - ")[2]
        return re.findall(r"(?:^|[,;] )((?:art\.|§) [\w()-]+)", listed) or [""]

    czech, polish = (REAL_DATA / "registries" / name for name in ("cz_regional.json", "pl_saos_page.json"))
    build(
        czech, "--text-column", "fulltext", "--label-column", "metadata.regulations", task="ne", country="cz"
    )
    decisions = json.loads(czech.read_bytes())["decisions"]
    assert perfect("mlb_ne_cz", {one["id"]: one["metadata"]["mentionedStatutes"] for one in decisions}) == 1
    build(polish, "--text-column", "textContent", "--label-column", "referencedRegulations", task="ne")
    replies = {
        str(one["id"]): [
            f"{article} {entry['journalTitle'].rpartition('jednolitego tekstu ')[2]}".strip()
            for entry in one["referencedRegulations"]
            for article in articles(entry["text"])
        ]
        for one in json.loads(polish.read_bytes())["items"]
    }
    assert perfect("mlb_ne_pl", replies) == pytest.approx(1, abs=0.01)
