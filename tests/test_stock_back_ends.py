"""Where the stock back ends would give the pack's tasks a wrong score, or run out of memory."""

import pytest
from lm_eval import evaluate, simple_evaluate
from lm_eval.api.instance import Instance
from lm_eval.api.model import CachingLM
from lm_eval.models.huggingface import HFLM
from lm_eval.models.openai_completions import LocalChatCompletion, LocalCompletionsAPI
from lm_eval.tasks import TaskManager
from support import Scripted, manager, replies, run, scores, signature
from tiny_models import save_tiny

from lm_eval_legal import task_folder
from lm_eval_legal.harness import stock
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


def test_use_cache_on_an_api_keeps_models_apart(api, data, tmp_path):
    url, bodies = api
    for model, key in (("one: 7b", "a"), ("two: 7b", "a"), ("one: 7b", "b")):
        lm = LocalChatCompletion(base_url=url, model=model, auth_token=key)
        run("mlb_ctc_pl", lm, data, apply_chat_template=True, use_cache=str(tmp_path / "replies"))
    assert [body["model"] for body in bodies] == ["one: 7b"] * 6 + ["two: 7b"] * 6


def test_other_tasks_keep_their_cached_replies(tiny_llama, data, tmp_path):
    other = [Instance("generate_until", {}, ("The council", {"until": ["x"], "max_gen_toks": 3}), 0)]
    lm = HFLM(tiny_llama, device="cpu")
    cached = CachingLM(lm, str(tmp_path / "replies.db"))
    expected = cached.generate_until(other)
    evaluate(cached, manager(data).load(["mlb_ctc_pl"]), limit=1)
    calls = counting(lm)
    assert cached.generate_until(other) == expected and not calls


def test_a_models_own_max_new_tokens_does_not_lengthen_replies(data, tmp_path, tokenizer):
    plain, eager = (
        HFLM(
            save_tiny(tmp_path / str(limit), tokenizer, "llama", generation={"max_new_tokens": limit}),
            device="cpu",
        )
        for limit in (None, 40)
    )
    assert replies(run("mlb_ctc_pl", eager, data, **SHORT)) == replies(
        run("mlb_ctc_pl", plain, data, **SHORT)
    )
    assert eager.model.generation_config.max_new_tokens == 40 and "generate_until" not in vars(eager)


def test_a_completion_api_tokenises_a_part_at_a_time(api, data, tiny_llama, monkeypatch):
    monkeypatch.setattr(stock, "_PART_REQUESTS", 5)
    lm = LocalCompletionsAPI(base_url=api[0], model=tiny_llama, tokenizer_backend="huggingface")
    lm.model_call = lambda messages, **_: {
        "choices": [{"index": 0, "text": lm.tokenizer.decode(messages[0])}]
    }
    calls = counting(lm)
    results = run("multieurlex_en,mlb_ctc_pl", lm, data)
    assert calls == [5, 5, 2]
    samples = [sample for task in results["samples"].values() for sample in task]
    assert all(sample["resps"][0][0] == sample["arguments"][0][0] for sample in samples)


@pytest.mark.parametrize("argument", [{"enable_thinking": True}, {"think_end_token": "</think>"}], ids=str)
def test_an_api_that_drops_the_thinking_arguments_still_gives_room(argument, api, data):
    url, bodies = api
    lm = LocalChatCompletion(base_url=url, model="any")
    # As the command line passes --model_args on.
    tasks = TaskManager(
        include_defaults=False, include_path=task_folder(), metadata={"legal_data_dir": data, **argument}
    )
    results = simple_evaluate(lm, tasks=["mlb_ctc_pl"], task_manager=tasks, apply_chat_template=True)
    assert all(body["max_tokens"] > 8192 and not body["stop"] for body in bodies)
    assert scores(results, "mlb_ctc_pl")["acc"] == pytest.approx(1 / 3)


def test_a_closing_tag_that_a_server_would_delete_is_refused(api, data, tiny_llama):
    url, bodies = api
    lm = LocalCompletionsAPI(base_url=url, model=tiny_llama, tokenizer_backend="huggingface")
    lm.tokenizer.add_tokens(["[/THINK]"], special_tokens=True)
    lm.tokenizer.chat_template += "{# may write [THINK] #}"
    with pytest.raises(LegalError, match="--gen_kwargs skip_special_tokens=False"):
        run("mlb_ctc_pl", lm, data, apply_chat_template=True)
    results = run("mlb_ctc_pl", lm, data, apply_chat_template=True, gen_kwargs="skip_special_tokens=False")
    assert bodies[0]["skip_special_tokens"] is False and "gen=" not in signature(results, "mlb_ctc_pl")
