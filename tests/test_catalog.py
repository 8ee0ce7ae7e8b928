"""The public names, and what the harness makes of them."""

from collections import Counter
from statistics import mean

import pytest
from support import Scripted, load, manager, run, scores, write_cell, write_laws

from lm_eval_legal import catalog, task_folder
from lm_eval_legal.multieurlex.labels import LANGUAGES
from lm_eval_legal.multieurlex.task import wording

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
    assert list(LANGUAGES) == list(wording())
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
    "group",
    [
        name
        for name, config in catalog.index().items()
        if "aggregate_metric_list" in config and name != "legal_base"
    ],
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


def test_legal_sample_needs_no_data_and_is_marked_as_made_up():
    tasks = manager().load(["legal_sample"])["tasks"]
    results = run(
        "legal_sample", Scripted(lambda request: tasks[request.task_name].doc_to_target(request.doc))
    )
    assert [scores(results, name)[task.task.headline] for name, task in tasks.items()] == [1, 1, 1]
    assert all("made up" in results["results"][name]["alias"] for name in tasks)


def test_a_group_has_the_version_of_its_newest_kind():
    groups = [config for config in catalog.index().values() if "group" in config]
    assert {group["metadata"]["version"] for group in groups} == {max(kind.version for kind in catalog.KINDS)}


@pytest.mark.parametrize(
    ("file", "keys", "metric"),
    [
        ("templates/ranking", "legal_level: level_1\nlegal_language: fr", "mrp"),
        ("templates/classification", "legal_cell: ctc_pl", "macro_f1"),
        ("templates/harmonised", "legal_cell: ctc_pl", "acc_harmonised"),
        ("templates/extraction", "legal_cell: ne_pl", "f1_exact"),
        ("mlb/mlb_ctc_pl", "num_fewshot: 1", "acc"),
    ],
)
def test_a_users_task_may_include_a_file_of_the_pack(file, keys, metric, data, tmp_path):
    write_cell(data, "ne_pl", [["art. 5 k.c."]])
    (tmp_path / "mine.yaml").write_text(f"include: {task_folder() / file}.yaml\ntask: mine\n{keys}\n")
    assert scores(run(str(tmp_path / "mine.yaml"), Scripted(), data), "mine")[metric] == 0
