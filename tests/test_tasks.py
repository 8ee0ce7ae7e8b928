"""The public names, and what the harness makes of them."""

import json
from collections import Counter
from statistics import mean

import pytest
from support import NAMES, Scripted, law, load, manager, run, scores, signature, write_cell, write_laws

from lm_eval_legal.messages import LegalError
from lm_eval_legal.multieurlex.wording import LANGUAGES, WORDING
from lm_eval_legal.tasks import catalog

CELLS = {
    "ctc": "ua fr nl pl cz lt",
    "jfc": "ua fr nl pl cz",
    "cop": "ua fr",
    "ne": "ua pl cz",
    "ccp": "ua fr nl lt",
}
CELL_NAMES = [f"{task}_{country}" for task, countries in CELLS.items() for country in countries.split()]
NORMS = {"ua": "ст. {} ЦК України", "pl": "art. {} k.c.", "cz": "§ {} o. s. ř."}


def write_everything(folder, size):
    write_laws(folder, count=size, chars=30)
    for place, cell in enumerate(CELL_NAMES):
        task, country = cell.split("_")
        labels = [
            [NORMS[country].format(n + 1)] if task == "ne" else f"{country} class {n % 3}"
            for n in range(size + place)
        ]
        write_cell(folder, cell, labels, chars=30)
    return folder


def members(group):
    return [config["task"] for config in catalog.resolve([group])]


def test_public_names():
    names = set(manager().all_tasks)
    prefixes = ["multieurlex", "multieurlex_l1", "multieurlex_l2", "multieurlex_all"]
    assert len(LANGUAGES) == 23 and len(CELL_NAMES) == 20
    assert names >= {f"{prefix}_{language}" for prefix in prefixes for language in LANGUAGES}
    assert names >= {f"mlb_{part}" for cell in CELL_NAMES for part in (cell, *cell.split("_"))}
    assert names >= {*prefixes, "mlb", "mlb_xling", "legal_lite", "legal_sample"}
    assert Counter(name.split("_")[2] for name in names if name.startswith("mlb_xling_")) == {
        "ctc": 5,
        "jfc": 4,
        "cop": 1,
    }
    assert sorted(members("mlb")) == sorted(f"mlb_{cell}" for cell in CELL_NAMES if cell != "ctc_cz")


@pytest.mark.parametrize(
    "group", [name for name, config in catalog.index().items() if "aggregate_metric_list" in config]
)
def test_a_group_is_the_unweighted_mean_of_its_members(group, tmp_path):
    write_everything(tmp_path, 4)
    tasks = manager(tmp_path).load([group])["tasks"]

    def every_other_one_right(request):
        right = (request.doc_id + sum(request.task_name.encode())) % 3
        return tasks[request.task_name].doc_to_target(request.doc) if right else "?"

    results = run(group, Scripted(every_other_one_right), tmp_path)
    assert not any(name.endswith("ctc_cz") for name in tasks)
    for entry in catalog.index()[group]["aggregate_metric_list"]:
        values = [scores(results, name).get(entry["metric"]) for name in tasks]
        assert scores(results, group)[entry["metric"]] == pytest.approx(
            mean(v for v in values if v is not None)
        )
    assert 0 < scores(results, group)["unparsed"] < 1


def test_legal_lite_is_small_fixed_and_runs_beside_anything(tmp_path):
    model = Scripted()
    run("legal_lite,legal_sample,mlb_ctc_pl,multieurlex_l1_fr", model, write_everything(tmp_path, 90))
    lite = [request for request in model.requests if request.task_name.startswith("legal_lite")]
    assert len(lite) == 23 * 50 + 19 * 70 <= 2500
    assert len({request.doc["id"] for request in lite if "multieurlex" in request.task_name}) == 90
    path = tmp_path / "multieurlex/test.jsonl"
    path.write_bytes(b"\n".join(reversed(path.read_bytes().splitlines())))
    name = "legal_lite_multieurlex_l1_de"
    assert {doc["id"] for doc in load(name, tmp_path).eval_docs} == {
        r.doc["id"] for r in lite if r.task_name == name
    }


def test_each_language_of_legal_lite_has_laws_of_its_own(tmp_path):
    write_laws(tmp_path, count=1200, chars=10)
    tasks = manager(tmp_path).load([name for name in members("legal_lite") if "multieurlex" in name])["tasks"]
    assert len({doc["id"] for task in tasks.values() for doc in task.eval_docs}) == 23 * 50


@pytest.mark.parametrize("language", LANGUAGES)
def test_labels_have_one_order_and_countries_are_explained_where_they_count(language, data):
    for prefix, explains in (("l1_", False), ("l2_", True), ("", True), ("all_", False)):
        task = load(f"multieurlex_{prefix}{language}", data).task
        assert (WORDING[language].countries in task.template.instruction) == explains
        assert list(task.labels) == list(NAMES)
        assert prefix == "all_" or task.template.instruction.endswith("; ".join(task.labels.values()))


def test_legal_sample_needs_no_data_and_is_marked_as_made_up():
    tasks = manager().load(["legal_sample"])["tasks"]
    results = run(
        "legal_sample", Scripted(lambda request: tasks[request.task_name].doc_to_target(request.doc))
    )
    assert [scores(results, name)[task.task.headline] for name, task in tasks.items()] == [1, 1, 1]
    assert all("made up" in results["results"][name]["alias"] for name in tasks)


def test_a_suite_that_replaces_metadata_keeps_identity_and_version(data):
    member = {"task": "multieurlex_l1_fr", "metadata": {"legal_max_chars": 50}}
    suite = {"group": "mine", "task": [member, {"task": "legal_sample"}], "metadata": {"version": 9}}
    model = Scripted()
    results = run([suite], model, data)
    assert results["versions"]["multieurlex_l1_fr"] == 3
    assert "chars=50" in signature(results, "multieurlex_l1_fr")
    assert WORDING["fr"].list_cue in model.prompts[0] and "legal_sample_ranking" in results["results"]


def test_shared_text_comes_first_and_reveals_no_gold(data):
    model = Scripted()
    run("multieurlex_de", model, data, num_fewshot=2)
    frames = {
        prompt.replace(request.doc["text"], "")
        for prompt, request in zip(model.prompts, model.requests, strict=True)
    }
    (frame,) = frames
    assert all(name in frame.partition("<text>")[0] for name in NAMES.values())
    assert frame.count("\nDEV") == 2 and frame.endswith(f"<text>\n\n</text>\n\n{WORDING['de'].list_cue}\n1.")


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


def test_examples_are_fixed_and_spread_over_the_labels(tmp_path):
    write_cell(tmp_path, "jfc_cz", ["nalez"] * 3, pool=["nalez"] * 9 + ["usneseni", "stanovisko"], chars=5000)
    model = Scripted()
    run("mlb_jfc_cz", model, tmp_path, num_fewshot=3)
    (shared,) = {prompt.rpartition("<text>")[0] for prompt in model.prompts}
    assert all(f"Odpověď: {label}\n" in shared for label in ("nalez", "usneseni", "stanovisko"))
    assert 6000 < len(shared) < 6500


def test_without_a_pool_the_same_rows_are_held_out_at_every_shot_count(tmp_path):
    write_cell(tmp_path, "ctc_pl", ["common"] * 20 + ["supreme"] * 9 + ["constitutional"], pool=[])
    zero, three = Scripted(), Scripted()
    run("mlb_ctc_pl", zero, tmp_path)
    run("mlb_ctc_pl", three, tmp_path, num_fewshot=3)
    assert [request.doc for request in zero.requests] == [request.doc for request in three.requests]
    assert len(zero.requests) == 25 and ["constitutional"] in [
        request.doc["gold"] for request in zero.requests
    ]
    assert all(request.args[0].count(request.doc["text"]) == 1 for request in three.requests)


def test_a_pool_row_that_is_also_a_test_row_is_no_example(data):
    pool = data / "mlb/ctc_pl/pool.jsonl"
    pool.write_bytes(pool.read_bytes() + (data / "mlb/ctc_pl/test.jsonl").read_bytes())
    with pytest.raises(LegalError, match="has 4 examples in its pool, and 5 were asked for"):
        run("mlb_ctc_pl", Scripted(), data, num_fewshot=5)


@pytest.mark.parametrize(("limit", "expected"), [(2, [1, 1]), (10, [1, 3, 6]), (0.5, [5, 15, 30])])
def test_a_limit_on_a_sorted_file_takes_every_class_in_proportion(limit, expected, tmp_path):
    model = Scripted()
    run(
        "mlb_ctc_pl", model, write_cell(tmp_path, "ctc_pl", ["a"] * 60 + ["b"] * 30 + ["c"] * 10), limit=limit
    )
    assert sorted(Counter(request.doc["gold"][0] for request in model.requests).values()) == expected


def test_samples_in_any_order_are_logged_under_their_own_numbers(data):
    results = run("multieurlex_en", Scripted(), data, samples={"multieurlex_en": [4, 1]})
    assert [(one["doc_id"], one["doc"]["id"]) for one in results["samples"]["multieurlex_en"]] == [
        (4, "test4"),
        (1, "test1"),
    ]


def test_transfer_has_ukrainian_examples_and_english_wording(data):
    write_cell(data, "ctc_ua", ["цивільна"], pool=["цивільна", "кримінальна", "господарська"])
    model = Scripted("цивільна")
    results = run("mlb_xling_ctc_pl", model, data)
    instruction, _, examples = model.prompts[0].partition("<text>")
    assert instruction.startswith("Read the court decision") and "- supreme" in instruction
    assert (
        "цивільна" not in instruction and "Answer: кримінальна" in examples and examples.count("<text>") == 3
    )
    assert scores(results, "mlb_xling_ctc_pl")["unparsed"] == 1


def test_signature_parts(data):
    def parts(settings=None, **options):
        return signature(run("mlb_ctc_pl", Scripted(), data, settings, **options), "mlb_ctc_pl").split("|")

    standard = parts()
    assert parts() == parts({"mask": None, "split": "dev"}) == standard
    protocols = [
        parts({"max_chars": 100}),
        parts({"prompt_lang": "en"}),
        parts({"mask": "labels"}),
        parts(num_fewshot=1),
        parts({"example_chars": 50}, num_fewshot=1),
        parts(system_instruction="A"),
        parts(system_instruction="B"),
        parts(gen_kwargs="max_gen_toks=9"),
        parts(gen_kwargs="do_sample=True,temperature=1"),
    ]
    assert {data_part for data_part, _ in protocols} == {standard[0]}
    assert len({protocol for _, protocol in [standard, *protocols]}) == 10
    subsets = [parts(limit=2), parts(samples={"mlb_ctc_pl": [2, 3]})]
    write_cell(data, "ctc_pl", ["supreme", "common", "common", "appeal_chamber", "ordinary", "supreme"])
    assert len({data_part for data_part, _ in [standard, parts(), *subsets]}) == 4


def test_the_request_cache_serves_no_stale_prompt(data, monkeypatch, tmp_path):
    monkeypatch.setattr("lm_eval.caching.cache.PATH", str(tmp_path / "requests"))
    run("multieurlex_en", Scripted(), data, cache_requests=True)
    model = Scripted()
    run("multieurlex_en", model, data, {"max_chars": 5}, cache_requests=True)
    assert "<text>\nTEST0\n</text>" in model.prompts[0]


def test_predict_only_logs_replies(data):
    results = run("mlb_ctc_pl", Scripted("supreme"), data, predict_only=True)
    assert results["samples"]["mlb_ctc_pl"][0]["filtered_resps"] == ["supreme"]
    assert "acc" not in scores(results, "mlb_ctc_pl")


def test_a_config_from_a_results_file_is_json(data):
    config = json.loads(json.dumps(run("mlb_ctc_pl", Scripted(), data)["configs"]["mlb_ctc_pl"]))
    assert config["dataset_path"] and config["metric_list"][0]["metric"] == "acc"
    assert config["generation_kwargs"]["max_gen_toks"] == 54
