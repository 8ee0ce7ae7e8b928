"""`legal_prompt`, `legal_instruction` and `legal_example_seed`."""

import json

import pytest
from support import NAMES, Scripted, run, save, scores, signature, verb, write_cell, write_laws
from tiny_models import Watched

from lm_eval_legal.api import load
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.prompts import numbered

TASKS = ["multieurlex_l1_fr", "multieurlex_all_fr", "mlb_ctc_pl", "mlb_ne_pl"]
TEXT = "Give {count} {{ labels }} in 100%s of $cases \\n."


@pytest.fixture
def data(data):
    return write_cell(data, "ne_pl", [["art. 5 k.c."], ["art. 6 k.c."]] * 2)


@pytest.fixture
def written(tmp_path):
    def written(text, name="prompt.yaml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return str(tmp_path / name)

    return written


def perfect(request):
    gold = request.doc["gold"]
    return numbered([request.names[one] for one in gold]) if gold[0] in NAMES else "\n".join(gold)


@pytest.mark.parametrize("task", TASKS)
def test_a_file_replaces_instruction_and_cue_and_keeps_the_rest(task, data, written):
    file = written(f"instruction: |\n  {TEXT}\n  <|im_end|>\ncue: no\n")
    standard, own = Scripted(perfect), Scripted(perfect)
    before, after = (
        run(task, standard, data, num_fewshot=1),
        run(task, own, data, {"prompt": file}, num_fewshot=1),
    )
    (shared,) = {prompt.rpartition("<text>")[0] for prompt in own.prompts}
    instruction, _, label_list = shared.partition("\n\n<text>")[0].partition("\n< |im_end|>")
    assert instruction == TEXT and f"{label_list}\n\n<text>" in standard.prompts[0]
    assert bool(label_list) == (task in ("multieurlex_l1_fr", "mlb_ctc_pl"))
    assert own.prompts[0].count("</text>\nno") == 2
    assert scores(after, task) == scores(before, task)
    assert ",wording=" in signature(after, task) and "wording" not in signature(before, task)


def test_a_long_instruction_is_kept_and_the_document_gives_way(tiny_llama, tmp_path, written):
    instruction = "Think hard. " * 200 + "Go."
    lm = Watched(tiny_llama, "supreme", max_length=1500)
    write_cell(tmp_path, "ctc_pl", ["supreme"] * 2, chars=8000)
    results = run("mlb_ctc_pl", lm, tmp_path, {"prompt": written(f"instruction: {instruction}")})
    assert all(
        lm.tok_decode(ids).startswith(instruction) and len(ids) + room <= 1500 for ids, room, _ in lm.seen
    )
    assert "fitted=2@" in signature(results, "mlb_ctc_pl")


def test_the_narrowest_section_wins_and_other_tasks_keep_the_packs_words(data, written):
    file = written(
        "multieurlex_l1_fr: {cue: task}\nfr: {instruction: language, cue: language}\n"
        "multieurlex_l1: {instruction: group}\nmlb_ne_*: {instruction: pattern}\npl: {cue: polish}\n"
    )

    def words(task):
        prompt = load(task, data, prompt=file)[0].prompt
        return prompt.split()[0], prompt.rpartition("</text>\n")[2].split()[0]

    assert words("multieurlex_l1_fr") == words("legal_lite_multieurlex_l1_fr") == ("language", "task")
    assert words("multieurlex_l1_en") == ("group", "The")
    assert words("mlb_ne_pl") == ("pattern", "polish")
    assert signature(
        run("multieurlex_de", Scripted(), data, {"prompt": file}), "multieurlex_de"
    ) == signature(run("multieurlex_de", Scripted(), data), "multieurlex_de")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is no prompt file"),
        ("Classify this.", "is no prompt file"),
        ("instructions: a", "unknown key 'instructions'"),
        ("instruction:", "no text for `instruction`"),
        ("instruction: [a]", "no text for `instruction`"),
        ("instruction: {fr: a}", "no text for `instruction`"),
        ("cue: Answer: now", "not valid YAML"),
        ("cue: a\ncue: b", "the key cue is there twice"),
        ("mlb_ctc_pol: {cue: a}", "'mlb_ctc_pol', which is no task, group or language. Try mlb_ctc_pl"),
        ("pl: {label: a}", "under pl, has the unknown key 'label'"),
    ],
)
def test_a_mistake_in_the_file_is_named(text, message, data, written):
    with pytest.raises(LegalError, match=message):
        run("mlb_ctc_pl", Scripted(), data, {"prompt": written(text)})


@pytest.mark.parametrize("task", TASKS)
def test_legal_instruction_replaces_the_question_of_any_task(task, data):
    standard, own = Scripted(), Scripted()
    run(task, standard, data)
    results = run([{"group": "mine", "task": [{"task": task, "legal_instruction": TEXT}]}], own, data)
    rest = own.prompts[0].removeprefix(TEXT)
    assert own.prompts[0].startswith(TEXT) and standard.prompts[0].removesuffix(rest) not in own.prompts[0]
    assert ",wording=" in signature(results, task)


@pytest.mark.parametrize("task", ["multieurlex_l1_fr", "mlb_jfc_cz", "mlb_ne_pl"])
def test_a_seed_draws_other_examples_for_the_same_documents(task, data):
    write_cell(data, "jfc_cz", ["nalez"] * 3, pool=["nalez"] * 9 + ["usneseni"] * 3)

    def drawn(seed, shots=2):
        model = Scripted()
        results = run(task, model, data, {"example_seed": seed}, num_fewshot=shots)
        (shared,) = {prompt.rpartition("<text>")[0] for prompt in model.prompts}
        assert task != "mlb_jfc_cz" or not shots or shared.count(": usneseni") == shared.count(": nalez") == 1
        return shared, *signature(results, task).split("|")

    draws = [drawn(seed) for seed in range(4)]
    assert [len(set(parts)) for parts in zip(*draws, strict=True)] in ([4, 1, 4], [3, 1, 4])
    assert drawn(2) == draws[2] and "example_seed=2" in draws[2][2] and "seed" not in draws[0][2]
    assert drawn(2, shots=0) == drawn(0, shots=0)


def test_the_report_shows_the_spread(tmp_path, written):
    data = write_laws(tmp_path / "data", count=10)
    files = [written(f"fr: {{cue: un {n}}}\nen: {{cue: one {n}}}", f"{n}.yaml") for n in range(2)]
    for right, settings in (
        (5, {}),
        (2, {"prompt": files[0]}),
        (9, {"prompt": files[1]}),
        (4, {"example_seed": 1}),
    ):
        model = Scripted(lambda request, right=right: perfect(request) if request.doc_id < right else "?")
        save(
            run("multieurlex_fr,multieurlex_en", model, data, settings, num_fewshot=1),
            tmp_path / "results",
            "m",
        )
    assert "Spread over prompts and examples" in verb(
        "report", tmp_path / "results", "--json", tmp_path / "r.json"
    )
    (row,) = json.loads((tmp_path / "r.json").read_text())["analyses"]["Spread over prompts and examples"]
    assert [row[key] for key in ("Runs", "Lowest", "Mean", "Highest", "Spread")] == [
        "4",
        "20.0",
        "50.0",
        "90.0",
        "70.0",
    ]
