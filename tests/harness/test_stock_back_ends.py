"""Where the stock back ends would give the pack's tasks a wrong score, or run out of memory."""

import json
from types import SimpleNamespace

import pytest
from lm_eval import evaluate
from lm_eval.api.instance import Instance
from lm_eval.api.model import CachingLM
from lm_eval.models.huggingface import HFLM
from support import Scripted, load, manager, replies, run, save, verb, write_jsonl
from tiny_models import save_tiny

from lm_eval_legal.messages import LegalError

SHORT = {"gen_kwargs": "max_gen_toks=6"}


def counting(lm):
    """The number of requests in each call."""
    calls, generate = [], lm.generate_until
    lm.generate_until = lambda requests: calls.append(len(requests)) or generate(requests)
    return calls


def test_use_cache_on_hf_resumes_and_never_serves_another_model(data, tmp_path, tokenizer):
    def cached(folder, **options):
        lm = HFLM(folder, device="cpu", **options)
        calls = counting(lm)
        return replies(run("mlb_ctc_pl", lm, data, use_cache=str(tmp_path / "replies"), **SHORT)), calls

    first = save_tiny(tmp_path / "first", tokenizer, "llama", seed=1)
    expected, _ = cached(first)
    assert cached(first, batch_size=2) == (expected, [])
    assert cached(first, dtype="bfloat16")[1] == [6]
    for folder, seed in ((tmp_path / "second", 2), (first, 3)):
        other = save_tiny(folder, tokenizer, "llama", seed)
        assert (
            cached(other)[0]
            == replies(run("mlb_ctc_pl", HFLM(other, device="cpu"), data, **SHORT))
            != expected
        )


def test_use_cache_serves_a_task_whichever_others_run(data, tmp_path):
    for tasks, generated in (("mlb_ctc_pl,multieurlex_en", 12), ("mlb_ctc_pl", 0), ("multieurlex_en", 0)):
        run(tasks, lm := Scripted("supreme"), data, use_cache=str(tmp_path / "replies"))
        assert len(lm.requests) == generated


def test_other_tasks_keep_their_cached_replies(tiny_llama, data, tmp_path):
    other = [Instance("generate_until", {}, ("The council", {"until": ["x"], "max_gen_toks": 3}), 0)]
    lm = HFLM(tiny_llama, device="cpu")
    cached = CachingLM(lm, str(tmp_path / "replies.db"))
    expected = cached.generate_until(other)
    tasks = manager(data).load(["mlb_ctc_pl"])
    tasks["tasks"]["mlb_ctc_pl"].set_config("generation_kwargs", {"max_gen_toks": 6}, update=True)
    evaluate(cached, tasks, limit=1)
    calls = counting(lm)
    assert cached.generate_until(other) == expected and not calls


def test_an_overwritten_subfolder_is_another_model(data, tmp_path, tokenizer):
    def evaluate(model, subfolder, **options):
        arguments = {"pretrained": str(tmp_path / "run"), "subfolder": subfolder}
        if model == "ready":
            model, arguments = HFLM(device="cpu", **arguments), None
        return run("mlb_ctc_pl", model, data, model_args=arguments, device="cpu", **SHORT, **options)

    for model in ("hf", "legal-hf", "ready"):
        found = []
        for subfolder, seed in (("a", 1), ("b", 2), ("a", 3)):
            save_tiny(tmp_path / "run" / subfolder, tokenizer, "llama", seed)
            results = evaluate(model, subfolder, use_cache=str(tmp_path / "replies"))
            assert replies(results) == replies(evaluate(model, subfolder))
            found.append(str(replies(results)))
            save(results, tmp_path / model, str(tmp_path / "run"))
        verb("report", tmp_path / model, "--json", tmp_path / "report.json")
        (board,) = json.loads((tmp_path / "report.json").read_text())["boards"]
        names = sorted(standing["model"] for standing in board["standings"])
        assert len(set(found)) == len(set(names)) == 3
        assert model == "ready" or names[2].endswith("run (subfolder=b)")


def test_no_patch_is_left_after_a_run_or_an_error(data, tmp_path, tokenizer, server):
    class Failing(HFLM):
        fails_in = None

        def _model_generate(self, *arguments, **options):
            if self.fails_in == "generation":
                raise KeyboardInterrupt
            return super()._model_generate(*arguments, **options)

    def state(lm):
        settings = getattr(lm.model, "generation_config", None)
        return dict(vars(lm)), settings and dict(vars(settings))

    folder = save_tiny(tmp_path / "model", tokenizer, "llama", generation={"repetition_penalty": 2.0})
    lm = Failing(folder, device="cpu", think_end_token="</think>")
    before, tasks = state(lm), manager(data).load(["mlb_ctc_pl"])
    run("mlb_ctc_pl", lm, data, **SHORT)
    assert state(lm) == before
    tasks["tasks"]["broken"] = SimpleNamespace(build_all_requests=lambda **_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        evaluate(lm, tasks)
    assert state(lm) == before
    lm.fails_in = "generation"
    with pytest.raises(KeyboardInterrupt):
        run("mlb_ctc_pl", lm, data)
    del lm.fails_in
    assert state(lm) == before
    server.fault, api = lambda body: (500, {}), server.chat()
    with pytest.raises(LegalError):
        run("mlb_ctc_pl", api, data, apply_chat_template=True)
    assert "_create_payload" not in vars(api)


def test_other_tasks_of_the_run_meet_the_stock_back_end(data, tmp_path, tokenizer):
    rows = write_jsonl(tmp_path / "rows.jsonl", [{"question": "The council", "answer": "shall"}])
    other = {
        **{
            "task": "mine",
            "dataset_path": "json",
            "test_split": "test",
            "metric_list": [{"metric": "exact_match"}],
        },
        "dataset_kwargs": {"data_files": {"test": str(rows)}, "cache_dir": str(tmp_path)},
        **{"doc_to_text": "question", "doc_to_target": "answer"},
    }
    shape = {"initializer_range": 0.05, "tie_word_embeddings": True}
    lm = HFLM(
        save_tiny(tmp_path / "m", tokenizer, "llama", generation={"repetition_penalty": 3.0}, **shape),
        device="cpu",
    )
    alone, mixed = (replies(run(tasks, lm, data, **SHORT)) for tasks in ([other], ["mlb_ctc_pl", other]))
    assert mixed["mine"] == alone["mine"] and len(mixed["mlb_ctc_pl"]) == 6


def test_write_out_shows_the_first_prompt(data, caplog):
    caplog.set_level("INFO", "lm_eval")
    run("mlb_ctc_pl", lm := Scripted(), data, write_out=True)
    assert lm.prompts[0] in caplog.text


def test_a_caller_may_send_the_requests_itself(data):
    task = load("mlb_ctc_pl", data)
    task.build_all_requests()
    for request in task.instances:
        request.resps.append(request.doc["gold"][0])
    task.apply_filters()
    assert [task.process_results(one.doc, [one.filtered_resps["none"]])["acc"] for one in task.instances] == [
        1
    ] * 6
