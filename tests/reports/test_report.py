import csv
import json
import re
import shutil
import subprocess

import pytest
from scipy import stats
from support import HOSTILE, THREE_LANGUAGES, Scripted, read_jsonl, right_on, verb, write_laws

from lm_eval_legal.messages import LegalError


def test_ranks_ties_and_baselines(evaluate, report):
    evaluate("good", right_on(lambda n: n < 36))
    evaluate("twin", right_on(lambda n: n > 4))
    evaluate("poor", right_on(lambda n: n < 8))
    result = report("--details")
    (board,) = result["boards"]
    assert [(one["model"], one["score"], one["rank"], one["tied"]) for one in board["standings"]] == [
        ("good", 90, 1, True),
        ("twin", 87.5, 1, True),
        ("poor", 20, 3, False),
    ]
    wilson = stats.binomtest(36, 40).proportion_ci(method="wilson")
    assert board["standings"][0]["interval"] == pytest.approx([100 * wilson.low, 100 * wilson.high], abs=1e-3)
    assert board["baseline"] == 75
    assert sum(cell["count"] for cell in board["standings"][2]["confusion"] if cell["answer"] is None) == 32
    for text in (
        "1=",
        "Model × cell",
        "tie",
        "Confusions of poor",
        "Worst replies",
    ):
        assert text in result["printed"]


def test_translations_are_one_law(evaluate, report):
    evaluate("a", right_on(lambda n: n < 20), THREE_LANGUAGES)
    evaluate("b", right_on(lambda n: n < 16), THREE_LANGUAGES)
    group, *languages = report()["boards"]
    assert group["name"] == "multieurlex" and len(languages) == 3
    assert group["standings"][0]["interval"] == pytest.approx(languages[0]["standings"][0]["interval"], abs=3)
    # Four laws differ, so the exact p is 2 / 16. Taken as twelve documents it would be below 0.001.
    assert group["pairs"][0]["p"] == pytest.approx(0.125, abs=0.03) and group["pairs"][0]["tie"]


def test_different_data_never_shares_a_ranking(evaluate, report, forty):
    evaluate("full", right_on(bool), THREE_LANGUAGES)
    evaluate("two", right_on(bool), "multieurlex_en,multieurlex_fr")
    evaluate("limited", right_on(bool), THREE_LANGUAGES, limit=5)
    write_laws(forty, count=40, chars=41)
    evaluate("edited", right_on(bool), THREE_LANGUAGES)
    tables = {tuple(sorted(one["model"] for one in board["standings"])) for board in report()["boards"]}
    assert tables == {("full",), ("full", "two"), ("limited",), ("edited",)}


def test_protocols_repeats_missing_samples_and_other_files(evaluate, report, tmp_path):
    evaluate("m", right_on(lambda n: n < 4))
    evaluate("m", right_on(lambda n: n < 30))
    evaluate("m", right_on(lambda n: n < 20), settings={"mask": "labels"}, with_samples=False)
    damaged = evaluate("damaged", right_on(lambda n: n < 10))
    samples = next(damaged.parent.glob("samples_*"))
    samples.write_bytes(samples.read_bytes()[:-50])
    other = {"results": {"arc": {"acc,none": 1}}, "configs": {"arc": {}}, "n-samples": {}}
    (tmp_path / "results/results_2026-01-01T00-00-00.json").write_text(json.dumps(other))
    (tmp_path / "results/results_2026-01-02T00-00-00.json").write_text("{")
    result = report()
    (board,) = result["boards"]
    assert [(one["score"], one["protocol"]) for one in board["standings"]] == [
        (75, "0-shot, plain"),
        (50, "0-shot, plain, mask=labels"),
        (25, "0-shot, plain"),
    ]
    assert (
        not board["pairs"] and "latest of 2 runs" in result["printed"] and "no samples" in result["printed"]
    )


def test_samples_that_another_program_rewrote_read_the_same(evaluate, report):
    samples = next(evaluate("m", right_on(lambda n: n % 3), "multieurlex_en").parent.glob("samples_*"))
    expected = report()
    samples.write_text(
        "\n".join(json.dumps(row, sort_keys=True, separators=",:") for row in read_jsonl(samples))
    )
    assert report() == expected


def test_the_papers_analyses(evaluate, report, monkeypatch):
    for name, known, fertility in (("m-1B", 10, 3.0), ("m-8B", 20, 2.5), ("m-70B", 30, 2.0)):
        monkeypatch.setattr("lm_eval_legal.protocol.plan.Plan.fertility", lambda plan, value=fertility: value)
        evaluate(name, right_on(lambda n, known=known: n < known))
    evaluate("m-1B", right_on(lambda n: n < 30), num_fewshot=3)
    evaluate("m-1B", right_on(lambda n: n < 28), "mlb_xling_ctc_pl")
    result = report()
    (gain,), (transfer,) = (
        result["analyses"][name] for name in ("Few-shot gain", "Ukrainian against native examples")
    )
    assert (gain["Difference"], gain["Verdict"], transfer["Difference"], transfer["Verdict"]) == (
        "+50.0",
        "gain",
        "-5.0",
        "tie",
    )
    assert [row["Billions"] for row in result["analyses"]["Score against model size"]] == [
        "1",
        "1",
        "8",
        "70",
    ]
    assert "Pearson r = -1.00" in result["printed"]


@pytest.fixture
def hostile(evaluate, report, tmp_path):
    evaluate("=1+1 <b>_x_</b> $\\frac$ 1B", Scripted(HOSTILE), f"mlb_ctc_pl,{THREE_LANGUAGES}")
    evaluate("m-8B", right_on(bool), f"mlb_ctc_pl,{THREE_LANGUAGES}", config={"model_num_parameters": 8e9})
    files = {name: tmp_path / f"report.{name}" for name in ("html", "markdown", "csv", "latex")}
    printed = report("--details", *(word for name, file in files.items() for word in (f"--{name}", file)))
    return printed, files


def test_a_reply_stays_text_in_every_format(hostile):
    result, files = hostile
    html, markdown, table, latex = (file.read_text() for file in files.values())
    assert HOSTILE in {
        bad["reply"]
        for board in result["boards"]
        for one in board["standings"]
        for bad in one.get("worst", ())
    }
    assert "\x1b" not in result["printed"] + html + markdown + latex and "[bold]" in result["printed"]
    assert (
        "<script>document" not in html + markdown
        and "&lt;script&gt;" in html
        and "<b>_x" not in html + markdown
    )
    assert r"\| \[a\](b)" in markdown and "$x$" not in markdown
    assert r"\input{" not in latex and r"\textbackslash{}input\{/etc/passwd\} \$x\$" in latex
    assert {row["model"][:5] for row in csv.DictReader(table.splitlines())} == {"'=1+1", "m-8B"}
    assert "://" not in html


@pytest.mark.skipif(not shutil.which("xelatex"), reason="needs XeLaTeX")
def test_the_latex_compiles_and_no_table_leaves_the_page(hostile, tmp_path):
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{report.latex}\end{document}"
    )
    done = subprocess.run(
        ["xelatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-1000:]
    # The margin is 130 points wide.
    assert all(int(points) < 100 for points in re.findall(r"Overfull \\hbox \((\d+)", done.stdout))


def test_no_results(tmp_path):
    with pytest.raises(LegalError, match="no results of legal tasks"):
        verb("report", tmp_path)
