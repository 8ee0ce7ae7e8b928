import json
import re

import pytest
from support import Scripted, run, scores, signature

from lm_eval_legal.messages import LegalError
from lm_eval_legal.multieurlex.task import wording


def test_a_suite_that_replaces_metadata_keeps_identity_and_version(data):
    member = {"task": "multieurlex_l1_fr", "metadata": {"legal_max_chars": 50}}
    suite = {"group": "mine", "task": [member, {"task": "legal_sample"}], "metadata": {"version": 9}}
    model = Scripted()
    results = run([suite], model, data)
    assert results["versions"]["multieurlex_l1_fr"] == 3
    assert "chars=50" in signature(results, "multieurlex_l1_fr")
    assert wording()["fr"]["list_cue"] in model.prompts[0] and "legal_sample_ranking" in results["results"]


def test_samples_in_any_order_are_logged_under_their_own_numbers(data):
    results = run("multieurlex_en", Scripted(), data, samples={"multieurlex_en": [4, 1]})
    assert [(one["doc_id"], one["doc"]["id"]) for one in results["samples"]["multieurlex_en"]] == [
        (4, "test4"),
        (1, "test1"),
    ]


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


def test_a_config_from_a_results_file_tells_what_was_sent(data):
    model = Scripted()
    config = json.loads(json.dumps(run("mlb_ctc_pl", model, data)["configs"]["mlb_ctc_pl"]))
    assert (
        config["dataset_path"] == "overthelex/multi-legal-bench"
        and config["metric_list"][0]["metric"] == "acc"
    )
    assert config["generation_kwargs"] == model.requests[0].args[1]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"metric_list": [{"metric": "exact_match"}]},
            "has no metric 'exact_match'. Its metrics are acc, macro_f1",
        ),
        ({"metric_list": ["acc"]}, "must be a list of entries like {metric: acc}"),
        ({"metric_list": {"metric": "acc"}}, "must be a list of entries"),
        ({"metric_list": [{"metric": "acc", "aggregation": "median"}]}, "Another aggregation would change"),
        ({"legal_keep": "five"}, "legal_keep of mlb_ctc_pl cannot be 'five'"),
        ({"legal_keep": -1}, "legal_keep of mlb_ctc_pl cannot be -1"),
        ({"legal_keep": 0}, "legal_keep of mlb_ctc_pl cannot be 0"),
        ({"legal_instruction": ["a"]}, "legal_instruction of mlb_ctc_pl cannot be"),
        ({"repeats": 3}, "repeats cannot be set"),
        (
            {"filter_list": [{"name": "vote", "filter": [{"function": "majority_vote"}]}]},
            "filter_list cannot be set",
        ),
        ({"output_type": "multiple_choice"}, "set legal_decoding to"),
        ({"doc_to_text": "x"}, "doc_to_text cannot be set. Put your own instruction and cue in a file"),
        ({"description": "x"}, "legal_prompt"),
        ({"gen_prefix": "x"}, "legal_prompt"),
        ({"fewshot_config": {"sampler": "first_n"}}, "legal_example_seed"),
        ({"test_split": "validation"}, "legal_split"),
        ({"dataset_kwargs": {"data_files": "x"}}, "legal_data_dir"),
        ({"metadata": {"legal_instruction": "x"}}, "legal_instruction is a key of a task's YAML"),
        ({"num_fewshot": "three"}, "num_fewshot of mlb_ctc_pl cannot be 'three'"),
        ({"generation_kwargs": "max_gen_toks=5"}, "generation_kwargs of mlb_ctc_pl must map names"),
        ({"generation_kwargs": {"max_gen_toks": "many"}}, "max_gen_toks cannot be 'many'"),
        ({"generation_kwargs": {"temperature": "low"}}, "temperature cannot be 'low'"),
        ({"generation_kwargs": {"until": 5}}, "until cannot be 5"),
    ],
    ids=str,
)
def test_a_mistake_is_named_before_generation(keys, message, data):
    lm = Scripted()
    with pytest.raises(LegalError, match=re.escape(message)) as error:
        run([{"group": "mine", "task": [{"task": "mlb_ctc_pl", **keys}]}], lm, data)
    assert not lm.requests and "lm-eval" not in str(error.value)


def test_a_short_metric_list_still_shows_failures(data):
    suite = {"group": "mine", "task": [{"task": "mlb_ctc_pl", "metric_list": [{"metric": "macro_f1"}]}]}
    found = scores(run([suite], Scripted(lambda one: "supreme" if one.doc_id else None), data), "mlb_ctc_pl")
    assert found["macro_f1"] > 0 and found["failed"] == 1 / 6 and "acc" not in found
