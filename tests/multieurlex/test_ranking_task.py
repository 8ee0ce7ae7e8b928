import pytest
from support import NAMES, Scripted, law, load, run, scores, write_cell, write_laws

from lm_eval_legal.multieurlex.labels import LANGUAGES
from lm_eval_legal.multieurlex.task import wording


@pytest.mark.parametrize("language", LANGUAGES)
def test_labels_have_one_order_and_countries_are_explained_where_they_count(language, data):
    for prefix, explains in (("l1_", False), ("l2_", True), ("", True), ("all_", False)):
        task = load(f"multieurlex_{prefix}{language}", data).task
        assert (wording()[language]["countries"] in task.template.instruction) == explains
        assert list(task.labels) == list(NAMES)
        assert prefix == "all_" or task.template.instruction.endswith("; ".join(task.labels.values()))


def test_shared_text_comes_first_and_reveals_no_gold(data):
    model = Scripted()
    run("multieurlex_de", model, data, num_fewshot=2)
    frames = {
        prompt.replace(request.doc["text"], "")
        for prompt, request in zip(model.prompts, model.requests, strict=True)
    }
    (frame,) = frames
    assert all(name in frame.partition("<text>")[0] for name in NAMES.values())
    assert frame.count("\nDEV") == 2 and frame.endswith(
        f"<text>\n\n</text>\n\n{wording()['de']['list_cue']}\n1."
    )


def test_the_full_label_set_is_not_listed_and_english_wording_keeps_native_names(data):
    model = Scripted()
    run("multieurlex_all_fr,multieurlex_fr", model, data, {"prompt_lang": "en"}, limit=1)
    assert "geography" not in model.prompts[0]
    assert model.prompts[1].startswith("Choose the 18") and "; politique d'aide\n" in model.prompts[1]


def test_examples_from_dev_are_not_scored_on_dev(data):
    model = Scripted()
    run("multieurlex_en", model, data, {"split": "dev"}, num_fewshot=2)
    assert len(model.requests) == 3
    assert all(prompt.count(f"DEV{n} ") <= 1 for prompt in model.prompts for n in range(5))


def test_documents_are_cut_in_characters(tmp_path):
    write_laws(tmp_path, [law("long", ["7"], "α" * 4000 + "X"), law("exact", ["7"], "α" * 4000)])
    write_cell(tmp_path, "ctc_pl", ["common"], chars=9000)
    results = run("multieurlex_el,mlb_ctc_pl", Scripted(), tmp_path)
    assert [sample["doc"]["text"] for sample in results["samples"]["multieurlex_el"]] == ["α" * 4000] * 2
    assert [sample["cut"] for sample in results["samples"]["multieurlex_el"]] == [1, 0]
    start, end = results["samples"]["mlb_ctc_pl"][0]["doc"]["text"].split("\n[…]\n")
    assert (len(start), len(end)) == (4000, 4000) and start.startswith("TEST0") and end.endswith("END0")


def test_documents_left_out_are_counted_and_reported(tmp_path, caplog):
    write_laws(tmp_path, [law("1", ["7"]), law("2", []), law("3", ["7"], languages=["en"])])
    results = run("multieurlex_hr", Scripted("trade policy"), tmp_path)
    assert scores(results, "multieurlex_hr")["mrp"] == 1
    assert "1 no text in hr; 1 no gold label at level_3" in caplog.text
