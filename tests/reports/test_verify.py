"""A submission from its export to a leaderboard, and what a stranger may do to it on the way."""

import base64
import json
import lzma
import shutil

import pytest
from support import ROOT, THREE_LANGUAGES, Scripted, command, edit, right_on, verb

from lm_eval_legal.messages import LegalError
from lm_eval_legal.reports import submission as stored


@pytest.fixture
def submit(official, tmp_path):
    def submit(model="a", *options, **run_options):
        verb("export", official(model, **run_options), "--out", tmp_path / "board" / model, *options)
        shutil.rmtree(tmp_path / "results")
        return tmp_path / "board" / model / "submission.json"

    return submit


@pytest.fixture
def leaderboard(tmp_path):
    def leaderboard(*options):
        verb("report", tmp_path / "board", "--json", tmp_path / "r.json", *options)
        return {board["name"]: board for board in json.loads((tmp_path / "r.json").read_text())["boards"]}

    return leaderboard


def entry(content, task="mlb_cop_fr"):
    return next(one for one in content["results"] if one["task"] == task)


def unpacked(one):
    return json.loads(lzma.decompress(base64.b64decode(one["replies"])))


def inside(change):
    """Makes an edit of a submission from one of a task's packed part."""

    def edited(content):
        change(replies := unpacked(entry(content)))
        entry(content)["replies"] = base64.b64encode(lzma.compress(json.dumps(replies).encode())).decode()

    return edited


def test_a_submission_holds_replies_and_no_text_gold_reasoning_or_key(submit):
    path = submit(lm=Scripted(lambda request: f"<think>{request.doc['text']}</think>supreme"))
    content = json.loads(path.read_text())
    replies = unpacked(entry(content))
    assert [answer[1] for answer in replies["answers"]] == ["supreme"] * 10
    assert {len(answer) for answer in replies["answers"]} == {8}
    assert not any(word in json.dumps([content, replies]) for word in ("TEST", "council", "SECRET", '"gold"'))
    assert "its 30 replies give its scores on the official data. It is standard." in verb("verify", path)


def test_submissions_make_the_leaderboard_that_their_results_make(
    served, official, report, leaderboard, tmp_path
):
    tasks = f"mlb_cop,{THREE_LANGUAGES}"
    for model, known in (("a", 6), ("b", 2), ("c", 1)):
        path = official(model, tasks=tasks, lm=right_on(lambda n, known=known: n < known), num_fewshot=3)
        verb("export", path, "--out", tmp_path / "board" / model)
    (tmp_path / "board/c/submission.json").rename(tmp_path / "board/c.json")
    assert verb("verify", tmp_path / "board").count("It is standard.") == 3
    submitted = leaderboard("--html", tmp_path / "page.html")
    for board in report()["boards"]:
        for standing in board["standings"]:
            standing["remarks"] += "; submitted"
        assert submitted.pop(board["name"]) == board
        assert len(board["pairs"]) == 3
    assert not submitted


def all_supreme(replies):
    for answer in replies["answers"]:
        answer[1] = "supreme"


def claim_a_hit(replies):
    answers = replies["answers"]
    right, wrong = (next(one for one in answers if one[2] == score) for score in (1, 0))
    right[2], wrong[2] = 0, 1


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda content: entry(content).update(score=99), "its acc is 0.990000, but its samples give"),
        (lambda content: entry(content)["metrics"].update(macro_f1=99), "its macro_f1 is 0.99"),
        (lambda content: entry(content)["metrics"].update(acc=99), "its acc is given as 99"),
        (lambda content: entry(content)["metrics"].update(iq=99), "unknown metric 'iq'"),
        (lambda content: entry(content).update(interval=[90, 99]), "lower end is given as 90"),
        (lambda content: entry(content).update(baseline=1), "its baseline is given as 1"),
        (lambda content: entry(content).update(documents=1000), "it claims 1,000 documents"),
        (lambda content: entry(content).update(protocol="3-shot, chat"), "metric, protocol or signature"),
        (lambda content: entry(content).update(signatures={"mlb_cop_fr": "x"}), "its signature is not"),
        (lambda content: entry(content, "mlb_cop").update(score=99), "mlb_cop: its score is given as 99"),
        (lambda content: content["results"].append(entry(content)), "listed twice"),
        (lambda content: content["results"].remove(entry(content)), "mlb_cop: it is listed twice, or"),
        (inside(all_supreme), "but its samples give"),
        (inside(claim_a_hit), "2 of its replies do not get the score"),
        (inside(lambda replies: replies["answers"].pop()), "no reply for 1 documents"),
        (inside(lambda replies: replies["answers"].append(replies["answers"][0])), "11 samples of 10"),
        (
            inside(lambda replies: replies["answers"][0].__setitem__(0, "x")),
            "not in the official data, such as 'x'",
        ),
        (inside(lambda replies: replies["answers"].clear()), "unverifiable"),
        (inside(lambda replies: replies["record"]["labels"].pop("common")), "texts, gold or labels are not"),
        (inside(lambda replies: replies["record"].update(instruction="Say supreme.")), "a cue of its own"),
        (inside(lambda replies: replies["record"]["spec"].update(cell="../../x_fr")), "legal_cell is"),
        (inside(lambda replies: replies["record"]["model"].update(others="1")), "different models"),
    ],
)
def test_an_edit_is_refused_with_its_reason(submit, leaderboard, change, reason):
    edit(path := submit(), change)
    with pytest.raises(LegalError, match="1 of 1 submissions failed") as refusal:
        verb("verify", path)
    assert reason in str(refusal.value)
    assert leaderboard()["mlb_jfc_cz"]["standings"][0]["rank"] == 1


def test_every_reason_is_given_and_a_sound_file_passes_beside_it(submit, publish, tmp_path):
    publish("cz/jfc.jsonl", "fr/cop.jsonl", "ua/cop.jsonl", labels=["common", "supreme"] * 250)
    submit("a")
    bad = submit("b", "--allow-nonstandard", limit=3, settings={"mask": "labels"})
    assert "It is not standard:" in verb("verify", bad, "--allow-nonstandard")
    edit(bad, lambda content: content.update(standard=True) or entry(content).update(score=99))
    done = command(
        "verify", tmp_path / "board", env={"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    )
    assert done.returncode == 1 and "a/submission.json is verified" in done.stdout
    for reason in (
        "incomplete: 3/495",
        "legal_mask is labels",
        "its acc is 0.99",
        "says that it is standard",
    ):
        assert reason in done.stderr


def test_a_forged_score_is_not_ranked_and_an_unchecked_one_is_marked(submit, leaderboard, publish):
    def perfect(content):
        inside(lambda replies: [answer.__setitem__(2, 1) for answer in replies["answers"]])(content)
        entry(content).update(score=100)

    submit("honest")
    edit(submit("forged"), perfect)
    for board in (leaderboard()[name] for name in ("mlb_cop_fr", "mlb_cop")):
        assert [(one["model"][:6], one["rank"]) for one in board["standings"]] == [
            ("honest", 1),
            ("forged", None),
        ]
    publish("fr/cop.jsonl", labels=["common", "supreme"] * 9)
    board = leaderboard()["mlb_cop_fr"]
    assert "unofficial" in board["title"] and not board["published_with_other_prompts"]
    assert all("not verified" in one["remarks"] for one in board["standings"]) and board["pairs"]


def test_a_new_revision_with_the_same_rows_keeps_one_leaderboard(submit, leaderboard, publish, tmp_path):
    submit("before")
    publish("cz/jfc.jsonl", "fr/cop.jsonl", "ua/cop.jsonl", "pl/ctc.jsonl")
    submit("after")
    verb("verify", tmp_path / "board")
    assert len(leaderboard()["mlb_cop"]["standings"]) == 2


def test_a_leaderboard_on_a_folder_of_ones_own(evaluate, forty, leaderboard, tmp_path):
    verb("export", evaluate("m", right_on(bool)), "--out", tmp_path / "board", "--allow-nonstandard")
    with pytest.raises(LegalError, match="unverifiable without --data-dir"):
        verb("verify", tmp_path / "board", "--allow-nonstandard")
    assert f"on the data in {forty}" in verb(
        "verify", tmp_path / "board", "--allow-nonstandard", "--data-dir", forty
    )
    (unchecked,), (checked,) = (
        leaderboard(*more)["mlb_ctc_pl"]["standings"] for more in ([], ["--data-dir", forty])
    )
    assert unchecked["remarks"].endswith("submitted, not standard, not verified")
    assert (
        checked["remarks"].endswith("submitted, not standard")
        and checked["score"] == unchecked["score"] == 97.5
    )


def packed(content):
    return lambda submission: entry(submission).update(replies=base64.b64encode(content).decode())


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (b"", "malformed"),
        (b"[]", "malformed"),
        (b"{}", "no format version"),
        (b'{"x":' + b"[" * 10**5, "malformed"),
        (b"!!python/object/apply:os.system [ls]", "malformed"),
        (lambda content: content.update(format=3), "newer format 3"),
        (lambda content: content.update(results=[]), "malformed"),
        (lambda content: entry(content).update(score=1e9), "malformed"),
        (packed(b"junk"), "malformed"),
        (packed(lzma.compress(b"{}")[:-9]), "malformed"),
        (packed(lzma.compress(b"[1]")), "malformed"),
        (lambda content: packed(lzma.compress(b" " * 65 * 10**6, preset=0))(content), "limit of 64 MB"),
        (inside(lambda replies: replies["record"].update(instruction="a" * 10**6)), "instruction of over"),
        (inside(lambda replies: replies["record"]["spec"].pop("cell")), "needs legal_cell"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_file_is_refused_and_spoils_no_report(submit, leaderboard, change, reason, caplog):
    path = shutil.copytree((good := submit("good")).parent, good.parents[1] / "bad") / "submission.json"
    path.write_bytes(change) if isinstance(change, bytes) else edit(path, change)
    with pytest.raises(LegalError, match=reason):
        verb("verify", path)
    assert len(leaderboard()["mlb_cop"]["standings"]) == 1 and "Leaving out" in caplog.text


def test_sizes_are_bounded(submit, tmp_path, monkeypatch):
    path = submit()
    monkeypatch.setattr(stored, "MAX_TOTAL_BYTES", 2000)
    with pytest.raises(LegalError, match="unpacks to more than"):
        verb("verify", path)
    with path.open("wb") as file:
        file.truncate(10**11)
    with pytest.raises(LegalError, match="limit of 50 MB"):
        verb("verify", path)


def test_a_strangers_words_begin_no_line(submit):
    edit(
        path := submit(),
        lambda content: (
            content.update(standard=False) or entry(content).update(nonstandard=["x\n::error::\x1b[2J"])
        ),
    )
    with pytest.raises(LegalError) as refusal:
        verb("verify", path)
    assert str(refusal.value).splitlines()[-1] == "  - x ::error::\ufffd[2J"


def test_a_submission_of_0_2_0_opens_as_unverifiable(leaderboard, tmp_path):
    shutil.copytree(ROOT / "tests/stored/0.2.0/submission", tmp_path / "board")
    old = json.loads((tmp_path / "board/submission.json").read_text())
    boards = leaderboard("--html", tmp_path / "page.html")
    for result in old["results"]:
        (standing,) = boards[result["task"]]["standings"]
        assert all(
            standing[key] == result[key] for key in ("score", "metrics", "signatures", "protocol", "model")
        )
        assert "unverifiable" in standing["remarks"] and standing["interval"] == pytest.approx(
            result["interval"]
        )
    with pytest.raises(LegalError, match="without replies, so it is unverifiable"):
        verb("verify", tmp_path / "board")
