"""The manual's commands parse and name real tasks, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from lm_eval._cli.harness import HarnessCLI
from support import ROOT

from lm_eval_legal import catalog, load, score
from lm_eval_legal.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(program):
    blocks = [
        block
        for page in PAGES
        for block in re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    split = (shlex.split(line, comments=True) for line in lines)
    return [
        words[words.index(program) + 1 :]
        for words in split
        if program in words and "every_eval_ever" not in words
    ]


@pytest.mark.parametrize("arguments", commands("lm-eval-legal"), ids=lambda arguments: arguments[0])
def test_a_verb_parses(arguments):
    context = typer.main.get_command(app).commands[arguments[0]].make_context(arguments[0], arguments[1:])
    assert bool(catalog.resolve(context.params.get("tasks", ()))) == (arguments[0] in ("fetch", "inspect"))


@pytest.mark.parametrize("arguments", commands("lm_eval"))
def test_an_evaluation_parses(arguments, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    suite = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/suites.md").read_text("utf-8"), re.DOTALL)[1]
    (tmp_path / "suite.yaml").write_text(suite)
    monkeypatch.setattr("sys.argv", ["lm_eval", *arguments])
    assert catalog.resolve(HarnessCLI().parse_args().tasks)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        target = Path(page.parent, file) if file else page
        assert target.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize(
    ("place", "kind", "metric"),
    [(0, "ranking", "mrp"), (1, "classification", "acc"), (2, "extraction", "f1")],
)
def test_the_walkthrough_is_true(place, kind, metric):
    section = (ROOT / "docs/walkthrough.md").read_text("utf-8").split("\n## ")[place + 1]
    prompt, reply = re.findall(r"```text\n(.*?)\n```", section, re.DOTALL)
    task = f"legal_sample_{kind}"
    (document,) = (one for one in load(task, num_fewshot=0) if one.prompt == prompt)
    stated = float(re.search(r"\*\*([\d.]+)\*\*", section)[1])
    assert score(task, {document.id: reply}, allow_missing=True)[metric] == pytest.approx(stated, abs=0.005)


def test_the_python_example_gives_an_answer_that_is_read(capsys):
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)[1], {})
    assert "'unparsed': 0.0" in capsys.readouterr().out
