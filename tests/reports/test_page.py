"""The page, clicked through in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import HOSTILE, Scripted, law, right_on, verb, write_cell, write_laws

from lm_eval_legal.messages import LegalError
from lm_eval_legal.reports.render import page as rendering

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
TRADE, LAW = "100147", "100145"
REPLIES = {
    "one": "1. trade\n2. space travel\n3. trade\n4. energy",
    "two": "1. trade\n2. law",
    "three": "I cannot say.",
    "four": "<think>",
}


def careless(request):
    reply = REPLIES[request.doc["id"]]
    return reply + "hm " * request.args[1]["max_gen_toks"] if reply == "<think>" else reply


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(chromium, tmp_path):
    contexts, faults = [], []

    def opened(*options, link="", source="results", width=1300, **settings):
        file = tmp_path / "report.html"
        if not link:
            verb("report", tmp_path / source, "--html", file, *options)
        contexts.append(
            chromium.new_context(viewport={"width": width, "height": 900}, offline=True, **settings)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on(
            "request",
            lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url),
        )
        page.goto(file.as_uri() + link)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def two_models(evaluate, forty):
    write_laws(forty, [law(name, [TRADE, LAW], f"The text of law {name}.") for name in REPLIES])
    evaluate("careless", Scripted(careless), "multieurlex_en")
    evaluate("careful", right_on(lambda n: True), "multieurlex_en,mlb_ctc_pl")


def listed(page, *ids):
    expect(page.locator("#documents button span:first-child")).to_have_count(len(ids))
    assert sorted(page.locator("#documents button span:first-child").all_inner_texts()) == sorted(ids)


def test_from_a_score_to_the_reason_and_a_link_back(two_models, opened):
    page = opened()
    assert page.locator("h2").all_inner_texts() == ["Which model should I take?", "Where is it weak?", "Why?"]
    page.locator("tr", has_text="careless").locator("a").click()
    expect(page.get_by_label("Model A")).to_have_value("careless, 0-shot, plain, thinking")
    expect(page.get_by_label("Model B")).to_have_value("careful, 0-shot, plain")
    listed(page, *REPLIES)
    for choice, ids in {
        "A and B disagree": ["one", "three", "four"],
        "a reply is unparsed": ["three", "four"],
        "A or B is wrong": ["one", "three", "four"],
        "a reply is truncated": ["four"],
        "B scores less than A": [],
        "all documents": REPLIES,
    }.items():
        page.get_by_label("Show").select_option(label=choice)
        listed(page, *ids)
    page.get_by_label("Search").fill("LAW T")
    listed(page, "two", "three")
    expect(page.locator("mark")).to_have_text("law t")
    page.get_by_label("Search").fill("")
    page.get_by_label("Label").select_option("energy")
    listed(page, "one")
    for view in (page, opened(link=page.locator("#link").get_attribute("href"))):
        listed(view, "one")
        ours, theirs = view.locator(".reply").all()
        marks = ours.locator("li").evaluate_all("all => all.map(one => [one.lastChild.data, one.className])")
        assert marks == [
            ["trade", "hit"],
            ["space travel", "invented"],
            ["trade", "repeat"],
            ["energy", "miss"],
        ]
        assert "Gold not found: law" in ours.inner_text() and theirs.locator(".hit").count() == 2
        assert view.locator(".gold li").all_inner_texts() == ["trade", "law"]
        assert view.locator(".text pre").all_inner_texts() == ["The text of law one."]
        assert ours.bounding_box()["y"] == theirs.bounding_box()["y"]
    assert page.url.endswith(page.locator("#link").get_attribute("href"))


def test_norms_are_marked_and_each_models_own_text_is_shown(evaluate, forty, opened):
    write_cell(forty, "ne_pl", [["art. 5 k.c.", "art. 6 k.c."]], chars=900)
    evaluate("a", Scripted("- art. 5 kc\n- art. 7 k.c.\n"), "mlb_ne_pl")
    evaluate("b", Scripted(""), "mlb_ne_pl", settings={"max_chars": 100})
    page = opened()
    expect(page.locator(".hit")).to_contain_text("art. 5")
    expect(page.locator(".miss")).to_contain_text("art. 7")
    assert [len(text) > 900 for text in page.locator(".text pre").all_inner_texts()] == [True, False]


def test_tables_sort_and_need_no_script(two_models, opened):
    page = opened()
    table = (
        page.locator("table", has=page.locator("th", has_text="95% interval"))
        .filter(has_text="careless")
        .first
    )
    for heading, first in (
        ("mrp", "careful"),
        ("mrp", "careless"),
        ("Model", "careful"),
        ("unparsed", "careless"),
    ):
        table.locator("th", has_text=heading).click()
        assert table.locator("tbody td").nth(1).inner_text() == first
    plain = opened(java_script_enabled=False)
    assert plain.locator("table:visible").count() == page.locator("table:visible").count() > 3


@pytest.mark.parametrize("width", [1300, 800, 360])
def test_nothing_is_clipped_and_text_stays_text(evaluate, forty, opened, width):
    write_laws(forty, [law(f"<i>{n}</i>", [TRADE], f"</script>{HOSTILE}") for n in range(3)])
    name = "an-organisation/</style>';}<img src=x>" + "a-long-name" * 6
    evaluate(name, Scripted(f"1. {HOSTILE}"), "multieurlex,mlb_ctc_pl", system_instruction=HOSTILE)
    evaluate("m-8B", right_on(bool), "multieurlex,mlb_ctc_pl")
    page = opened(width=width)
    page.get_by_label("Task").select_option(index=1)
    expect(page.locator(".text pre")).to_contain_text('</script>=HYPERLINK("x") <script>')
    for summary in page.locator("summary").all()[:2]:
        summary.click()
    page.wait_for_timeout(200)
    overflowing = "all => all.filter(one => one.scrollWidth > one.clientWidth + 1).map(one => one.outerHTML)"
    assert not page.locator(":is(html, .table, td, th, pre, #documents):visible").evaluate_all(overflowing)
    assert page.title() == "Legal evaluation report" and page.locator("script").count() == 2
    assert page.locator("i").count() == 0 and name in page.locator("table").first.inner_text()
    assert page.locator("img").evaluate_all("all => all.length && all.every(one => one.naturalWidth > 0)")


def test_the_choice_of_documents_is_bounded_and_can_be_changed(evaluate, opened, monkeypatch):
    monkeypatch.setattr(rendering, "_MOST_DOCUMENTS", 6)
    evaluate("a", right_on(lambda n: n != 33), "multieurlex_en")
    evaluate("b", right_on(lambda n: True), "multieurlex_en")
    page = opened()
    expect(page.locator("#count")).to_contain_text("holds 6 of the task's 40 documents")
    expect(page.locator("#chosen")).to_be_visible()
    expect(page.locator("#document > h4")).to_have_text("test33")
    page = opened("--all-documents", "multieurlex_*", "--no-texts")
    expect(page.locator("#count")).to_contain_text("holds all 40 documents")
    assert page.locator(".text").count() == 0 and page.locator(".hit").count()
    page.get_by_label("Search").fill("council")
    listed(page)
    with pytest.raises(LegalError, match="tasks with samples are: multieurlex_en"):
        opened("--all-documents", "mlb_ctc_pl")


def test_a_submission_shows_its_documents_from_the_data(official, opened, tmp_path):
    verb("export", official(tasks="mlb_cop_fr", lm=Scripted("common")), "--out", tmp_path / "board")
    page = opened(source="board")
    expect(page.locator(".text pre")).to_contain_text("TEST")
    expect(page.locator(".miss")).to_contain_text("common")
