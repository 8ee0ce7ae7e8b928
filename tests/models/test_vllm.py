"""Real vLLM. Skipped where it is not installed."""

import copy
import json
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from families import FAMILIES, MOST_ADDED_TOKENS, expected_ids, save_family, save_tokenizer
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from lm_eval.models.openai_completions import LocalChatCompletion, LocalCompletionsAPI
from support import (
    NAMES,
    assert_same_likelihoods,
    law,
    messages_of,
    prose,
    replies,
    run,
    scores,
    signature,
    verb,
    write_cell,
    write_labels,
    write_laws,
)
from tiny_models import save_tiny

from lm_eval_legal.messages import LegalError

pytest.importorskip("vllm")
from lm_eval.models.vllm_causallms import VLLM

from lm_eval_legal.models.vllm import LegalVLLM
from lm_eval_legal.models.vllm.engines import Engine
from lm_eval_legal.models.vllm.jobs import _Repeats

TASKS = "multieurlex_l1_en,mlb_ctc_pl"
CONSTRAINED, LIKELIHOOD = {"decoding": "constrained"}, {"decoding": "likelihood"}
ENGINE = {"dtype": "float32", "max_model_len": 2048, "enforce_eager": True, "gpu_memory_utilization": 0.2}


@pytest.fixture(scope="module")
def weights(tmp_path_factory, tokenizer):
    """With a penalty of its own, which `vllm serve` would apply, and room for the tokens of each family."""
    shape = {"head_dim": 64, "initializer_range": 0.2, "vocab_size": len(tokenizer) + MOST_ADDED_TOKENS}
    return save_tiny(
        tmp_path_factory.mktemp("vllm"), tokenizer, "llama", generation={"repetition_penalty": 0.2}, **shape
    )


@pytest.fixture(scope="module")
def loaded(weights):
    return LegalVLLM(weights, batch_size=1, **ENGINE)


@pytest.fixture
def ours(loaded):
    loaded.model.reset_prefix_cache()
    return copy.copy(loaded)


@pytest.fixture
def stock(ours):
    """The stock class on the same engine."""
    stock = copy.copy(ours)
    stock.__class__ = VLLM
    return stock


@pytest.fixture
def outputs(monkeypatch):
    finished, advance = [], Engine.advance

    def watched(engine, submissions):
        finished.extend(outputs := advance(engine, submissions))
        return outputs

    monkeypatch.setattr(Engine, "advance", watched)
    return finished


@pytest.mark.parametrize("chat", [False, True])
def test_stock_vllm_never_truncates(chat, stock, tmp_path, tokenizer, monkeypatch):
    write_cell(write_laws(tmp_path, chars=9000, count=2), "ctc_pl", ["common"], chars=9000)
    seen, generate = [], stock._model_generate
    monkeypatch.setattr(
        stock, "_model_generate", lambda requests, **rest: seen.extend(requests) or generate(requests, **rest)
    )
    results = run(
        TASKS, stock, tmp_path, num_fewshot=3, apply_chat_template=chat, gen_kwargs="max_gen_toks=8"
    )
    prompts = [sample["arguments"][0][0] for samples in results["samples"].values() for sample in samples]
    assert sorted(seen) == sorted(map(tokenizer.encode, prompts))
    assert 1900 < max(map(len, seen)) <= 2040


@pytest.fixture
def with_tokenizer(loaded, weights, monkeypatch):
    """Makes a back end with another tokenizer on the loaded engine, and lists the ids that the engine gets."""
    fed, engine = [], loaded.model.llm_engine
    add = engine.add_request
    monkeypatch.setattr("lm_eval.models.vllm_causallms.LLM", lambda **_: loaded.model)
    monkeypatch.setattr(
        engine,
        "add_request",
        lambda *given, **rest: fed.append(given[1]["prompt_token_ids"]) or add(*given, **rest),
    )
    return lambda kind, folder, **options: kind(weights, tokenizer=str(folder), **options), fed


@pytest.mark.parametrize("family", FAMILIES)
def test_the_engine_gets_the_models_own_ids(family, with_tokenizer, data, tmp_path):
    make, fed = with_tokenizer
    save_tokenizer(folder := tmp_path / "tokenizer", family)
    for kind in (VLLM, LegalVLLM):
        for chat in (False, True):
            run(
                "mlb_ctc_pl",
                make(kind, folder),
                data,
                apply_chat_template=chat,
                limit=1,
                gen_kwargs="max_gen_toks=2",
            )
            assert fed[-1] == expected_ids(folder, messages_of("mlb_ctc_pl", data), chat)


def test_the_thinking_switch_is_kept_or_its_loss_is_named(with_tokenizer, data, tmp_path):
    make, fed = with_tokenizer
    save_tokenizer(folder := tmp_path / "tokenizer", "smollm3")
    options = {"apply_chat_template": True, "limit": 1, "gen_kwargs": "max_gen_toks=2"}
    run("mlb_ctc_pl", make(VLLM, folder, enable_thinking=False), data, **options)
    run("mlb_ctc_pl", make(LegalVLLM, folder, chat_template_args={"enable_thinking": False}), data, **options)
    assert fed == [expected_ids(folder, messages_of("mlb_ctc_pl", data), True, enable_thinking=False)] * 2
    arguments = {"pretrained": make(VLLM, folder).model_args["model"], "tokenizer": str(folder)}
    with pytest.raises(LegalError, match="Give enable_thinking=True or False"):
        run(
            "mlb_ctc_pl",
            "vllm",
            data,
            model_args=arguments | {"chat_template_args": {"enable_thinking": False}},
            **options,
        )
    assert len(fed) == 2


def in_own_process(*arguments):
    """What `engine.py` reports. A second engine in this process would disturb the first."""
    script = [sys.executable, Path(__file__).parents[1] / "engine.py", *map(str, arguments)]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.rpartition("RESULT")[2].splitlines()[0])


def test_mistrals_own_tokenizer(data, tmp_path):
    folder = save_family(tmp_path / "model", "mistral", head_dim=64)
    # By this name vLLM knows one of Mistral's own repositories.
    shutil.copy(Path(folder, "model.safetensors"), Path(folder, "consolidated.safetensors"))
    found = in_own_process("ids", folder, data)
    assert found["tokenizer"] == "MistralTokenizer" and found["unparsed when constrained"] == 0
    assert found["ids"] == [expected_ids(folder, messages_of("mlb_ctc_pl", data), chat=True)] * 2


def test_a_sliding_window_model_keeps_its_documents_between_lines(tmp_path, tokenizer):
    kinds = ["sliding_attention"] * 5 + ["full_attention"]
    shape = {
        "num_hidden_layers": 6,
        "layer_types": kinds,
        "head_dim": 64,
        "sliding_window": 256,
        "tie_word_embeddings": True,
    }
    folder = save_tiny(tmp_path / "model", tokenizer, "gemma2", attn_logit_softcapping=None, **shape)
    write_laws(tmp_path, [law(str(n), ["7"], f"{n} {prose(1500, n)}") for n in range(24)])
    found = in_own_process("evictions", folder, tmp_path)
    assert found["requests"] > 24 and found["documents read again"] == 0


@pytest.mark.parametrize(
    ("architecture", "dtype", "tolerance"),
    [("gemma3_text", "float32", 1e-3), ("qwen3_next", "bfloat16", 0.3)],
)
def test_layers_that_keep_only_some_states_share_the_prefix(
    architecture, dtype, tolerance, tmp_path, tokenizer
):
    if dtype == "bfloat16" and not torch.cuda.is_available() and not torch.cpu._is_avx512_bf16_supported():
        pytest.skip("vLLM's recurrent layers need bfloat16")
    shape = {"head_dim": 64, "initializer_range": 0.2, "tie_word_embeddings": architecture == "gemma3_text"}
    if architecture == "qwen3_next":
        shape |= {"linear_key_head_dim": 128, "linear_value_head_dim": 128}
    folder = save_tiny(tmp_path / "model", tokenizer, architecture, **shape)
    write_laws(tmp_path, [law(str(n), ["7"], f"{n} {prose(1200, n)}") for n in range(6)], chars=900)
    found = in_own_process("prefix_sharing", folder, tmp_path, dtype)
    assert found["over the least"] < 1.1 and found["difference"] < tolerance < found["spread"] / 20, found


def test_no_deprecated_call_is_made(ours, data, monkeypatch):
    from vllm.v1.engine import input_processor

    warnings = []
    monkeypatch.setattr(input_processor.logger, "warning_once", lambda text, *_, **__: warnings.append(text))
    run("mlb_ctc_pl", ours, data, limit=1, gen_kwargs="max_gen_toks=2")
    assert not warnings


def test_a_reply_at_its_limit_gets_more_room_on_both(stock, ours, data):
    expected, actual = (run("mlb_ctc_pl", lm, data, limit=2) for lm in (stock, ours))
    assert replies(actual) == replies(expected) and scores(actual, "mlb_ctc_pl") == scores(
        expected, "mlb_ctc_pl"
    )
    assert scores(actual, "mlb_ctc_pl")["truncated"] == 1
    assert all(
        one["arguments"][0][1]["max_gen_toks"] == 54 + 256 for one in expected["samples"]["mlb_ctc_pl"]
    )


def test_stock_vllm_at_its_default_batch_size_gets_parts_that_fit_the_host(stock, data, monkeypatch):
    stock.batch_size, calls, generate = 1, [], VLLM._model_generate
    monkeypatch.setattr(
        VLLM,
        "_model_generate",
        lambda lm, requests, **rest: calls.append(len(requests)) or generate(lm, requests, **rest),
    )
    expected = replies(run(TASKS, stock, data, gen_kwargs="max_gen_toks=1"))
    assert calls == [12] and stock.batch_size == 1
    monkeypatch.setattr("lm_eval_legal.harness.sending.available_memory", lambda: 600_000)
    assert replies(run(TASKS, stock, data, gen_kwargs="max_gen_toks=1")) == expected
    assert sum(calls[1:]) == 12 and 1 < max(calls[1:]) < 6


@pytest.mark.parametrize("chat", [False, True])
def test_likelihoods_equal_stock_vllms_and_hfs_from_the_prefix_cache(
    chat, stock, ours, weights, data, outputs
):
    write_cell(write_laws(data, chars=2000, count=3), "ne_pl", [["art. 5 k.c."], ["art. 6 k.c."]])
    actual, *others = (
        run(f"{TASKS},mlb_ne_pl", lm, data, LIKELIHOOD, apply_chat_template=chat, limit=3)
        for lm in (ours, stock, HFLM(weights, device="cpu", max_length=2048))
    )
    for expected in others:
        assert_same_likelihoods(actual, expected)
    block = ours.model.llm_engine.vllm_config.cache_config.block_size
    computed = [len(output.prompt_token_ids) - output.num_cached_tokens for output in outputs]
    assert sum(size > block + 40 for size in computed) <= 8


def test_the_best_of_many_labels(stock, ours, data, outputs):
    names = NAMES | {f"x{n}": f"{chr(97 + n % 26)}{prose(6 + n % 25, n)} {n % 7}" for n in range(400)}
    write_labels(write_laws(data, [law("a", ["7"], "A law.")]), names)
    actual, expected = (run("multieurlex_all_en", lm, data, LIKELIHOOD) for lm in (ours, stock))
    assert_same_likelihoods(actual, expected)
    assert len(outputs) < len(set(names.values()))


def test_a_constrained_list_takes_one_call_and_another_after_each_repeat(ours, weights, data, outputs):
    ((reply,),) = replies(run("multieurlex_en", ours, data, CONSTRAINED, limit=1)).values()
    assert len({line.partition(". ")[2] or line.strip() for line in reply.splitlines()}) == 5
    assert outputs[0].outputs[0].finish_reason is None and outputs[-1].outputs[0].finish_reason == "stop"
    assert len(outputs) <= 5


@pytest.mark.parametrize(
    ("text", "is_over"),
    [
        (" trade", False),
        (" trade\n2.", False),
        (" trade\n2. trade", False),
        (" trade\n2. trade\n", True),
        (" trade policy\n2. trade", False),
        (" trade policy\n2. trade p", True),
        (" law\n2. trade\n3. l", True),
    ],
)
def test_a_repeat_is_seen_once_no_other_name_can_follow(text, is_over):
    assert _Repeats(False, ["law", "trade", "trade policy", "zoo"])(text) is is_over


def test_replies_equal_stock_vllm(stock, ours, data):
    expected, actual = (run(TASKS, lm, data, gen_kwargs="max_gen_toks=8") for lm in (stock, ours))
    assert replies(actual) == replies(expected) and ours.batch_size == "auto"
    assert signature(actual, "mlb_ctc_pl") == signature(expected, "mlb_ctc_pl")
    other = [
        Instance(
            "generate_until", {}, (prose(9000, n), {"until": ["x"], "max_gen_toks": 5, "do_sample": False}), 0
        )
        for n in range(2)
    ]
    assert ours.generate_until(other) == stock.generate_until(other)


def test_the_prefix_is_computed_once(ours, tmp_path, outputs):
    write_laws(tmp_path, [law(str(n), ["7"], prose(1500, n)) for n in range(8)], chars=600)
    run("multieurlex_en", ours, tmp_path, num_fewshot=3, gen_kwargs="max_gen_toks=1")
    assert sorted(output.num_cached_tokens > 800 for output in outputs) == [False] + [True] * 7


@pytest.mark.parametrize(("chat", "think_end_token"), [(False, None), (True, None), (True, "</think>")])
def test_constrained_replies_are_distinct_labels(chat, think_end_token, ours, data):
    ours.think_end_token = think_end_token
    results = run(
        TASKS, ours, data, CONSTRAINED, apply_chat_template=chat, gen_kwargs="max_gen_toks=220", limit=3
    )
    ranking = scores(results, "multieurlex_l1_en")
    assert (ranking["unparsed"], ranking["invalid"], scores(results, "mlb_ctc_pl")["unparsed"]) == (0, 0, 0)
    assert {len(reply.splitlines()) for reply in replies(results)["multieurlex_l1_en"]} == {5}


def test_constrained_with_7390_labels(ours, data):
    write_labels(data, NAMES | {f"x{n}": f'{prose(25, n)} "{n}"' for n in range(7390 - len(NAMES))})
    result = scores(run("multieurlex_all_en", ours, data, CONSTRAINED, limit=2), "multieurlex_all_en")
    assert (result["unparsed"], result["invalid"]) == (0, 0)


@pytest.mark.parametrize("settings", [{}, CONSTRAINED])
def test_an_engine_error_is_an_error_and_the_cache_resumes(
    settings, ours, data, tmp_path, outputs, monkeypatch
):
    def evaluate(**options):
        return replies(run("mlb_ctc_pl", ours, data, settings, gen_kwargs="max_gen_toks=20", **options))

    expected, advance, cache = evaluate(), Engine.advance, str(tmp_path / "replies")

    documents = len(expected["mlb_ctc_pl"])

    def failing(engine, submissions):
        finished = advance(engine, submissions)
        if len(outputs) >= 2 * documents:
            finished[-1].outputs[0].finish_reason = "error"
        return finished

    with monkeypatch.context() as patch, pytest.raises(LegalError, match="finish_reason='error'"):
        patch.setattr(Engine, "advance", failing)
        evaluate(use_cache=cache)
    outputs.clear()
    assert evaluate(use_cache=cache) == expected and len(outputs) == 1
    outputs.clear()
    ours.arguments = ours.arguments | {"lora_local_path": "another-model"}
    evaluate(use_cache=cache)
    assert len(outputs) == documents


def test_use_cache_resumes_on_stock_vllm(stock, data, tmp_path, monkeypatch):
    monkeypatch.setattr("lm_eval_legal.harness.backend._PART_REQUESTS", 4)
    asked, calls, generate = {"gen_kwargs": "max_gen_toks=8"}, [], VLLM._model_generate
    expected = replies(run(TASKS, stock, data, **asked))

    def third_call_dies(lm, requests, **options):
        calls.append(len(requests))
        if len(calls) == 3:
            raise KeyboardInterrupt
        return generate(lm, requests, **options)

    monkeypatch.setattr(VLLM, "_model_generate", third_call_dies)
    with pytest.raises(KeyboardInterrupt):
        run(TASKS, stock, data, use_cache=str(tmp_path / "replies"), **asked)
    assert replies(run(TASKS, stock, data, use_cache=str(tmp_path / "replies"), **asked)) == expected
    assert sum(calls) - calls[2] == sum(map(len, expected.values()))  # Only the lost call is made twice.


def test_an_engine_that_reports_no_cache_still_answers(ours, data, monkeypatch):
    expected = replies(run(TASKS, copy.copy(ours), data, gen_kwargs="max_gen_toks=8"))
    monkeypatch.setattr(Engine, "cache_tokens", lambda engine: 0)
    assert replies(run(TASKS, ours, data, gen_kwargs="max_gen_toks=8")) == expected


def test_data_parallel_replicas_load_once(weights, ours, data):
    ray = pytest.importorskip("ray")
    if 0 < torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs, or none")
    ray.init(num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
    try:
        parallel = LegalVLLM(weights, data_parallel_size=2, **ENGINE)
        for settings in ({}, CONSTRAINED, LIKELIHOOD):
            expected, actual = (
                run(TASKS, lm, data, settings, gen_kwargs="max_gen_toks=30") for lm in (ours, parallel)
            )
            assert replies(actual) == replies(expected)
        score = [Instance("loglikelihood", {}, (prose(40, n), " shall"), 0) for n in range(3)]
        assert [one[0] for one in parallel.loglikelihood(score)] == pytest.approx(
            [one[0] for one in ours.loglikelihood(score)], abs=1e-2
        )
        assert len(ray._private.state.actors()) == 2
    finally:
        ray.shutdown()


def test_the_api_back_ends_against_vllm_serve(weights, ours, tmp_path):
    write_cell(tmp_path, "ctc_pl", ["common", "supreme"], chars=9000)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--host", "127.0.0.1", "--port", str(port), "--dtype", "float32", "--max-model-len", "2048"]
    options += ["--enforce-eager", "--gpu-memory-utilization", "0.2"]
    server = subprocess.Popen([Path(sys.executable).with_name("vllm"), "serve", weights, *options])
    try:
        for _ in range(240):
            with socket.socket() as probe:
                if server.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(1)
        url, asked = (
            f"http://127.0.0.1:{port}/v1",
            {"apply_chat_template": True, "gen_kwargs": "max_gen_toks=8"},
        )
        completions = LocalCompletionsAPI(
            base_url=f"{url}/completions",
            model=weights,
            tokenizer_backend="huggingface",
            max_retries=8,
        )
        chat = LocalChatCompletion(base_url=f"{url}/chat/completions", model=weights)
        for options in (asked, {"apply_chat_template": True}):
            expected = run("mlb_ctc_pl", ours, tmp_path, **options)
            assert "fitted=2@" in signature(expected, "mlb_ctc_pl")
            for api in (completions, chat):
                actual = run("mlb_ctc_pl", api, tmp_path, **options)
                assert replies(actual) == replies(expected) and scores(actual, "mlb_ctc_pl")["failed"] == 0
                assert scores(actual, "mlb_ctc_pl") == scores(expected, "mlb_ctc_pl")
                assert signature(actual, "mlb_ctc_pl") == signature(expected, "mlb_ctc_pl")
        assert_same_likelihoods(*(run("mlb_ctc_pl", lm, tmp_path, LIKELIHOOD) for lm in (completions, ours)))
        with pytest.raises(LegalError, match="the server's window is 2048"):
            run(
                "mlb_ctc_pl",
                LocalChatCompletion(f"{url}/chat/completions", model=weights, max_length=4096),
                tmp_path,
                **asked,
            )
        with pytest.raises(LegalError, match=r"all failed: HTTP 404.*does not exist"):
            run(
                "mlb_ctc_pl", LocalChatCompletion(f"{url}/chat/completions", model="other"), tmp_path, **asked
            )
    finally:
        server.terminate()
        server.wait()


def test_tensor_parallel_gives_the_same_replies(weights, ours, data):
    if 0 < torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs, or none")
    parallel = LegalVLLM(weights, tensor_parallel_size=2, **ENGINE)
    try:
        expected, actual = (run(TASKS, lm, data, gen_kwargs="max_gen_toks=8") for lm in (ours, parallel))
    finally:
        parallel.model.llm_engine.engine_core.shutdown()
    assert replies(actual) == replies(expected)


def test_a_trained_adapter_gives_the_replies_that_it_gives_on_hf(weights, ours, data, tmp_path):
    """Last, since the end of its engine ends the process groups of the others in this process."""
    pytest.importorskip("peft")
    shutil.copy(data / "multieurlex/dev.jsonl", data / "multieurlex/train.jsonl")
    adapter = str(tmp_path / "adapter")
    verb(
        "train",
        "--method",
        "lora",
        "--model",
        weights,
        "--learning-rate",
        0.01,
        "--epochs",
        1,
        "--data-dir",
        data,
        "--out",
        adapter,
    )
    tuned = LegalVLLM(weights, lora_local_path=adapter, **ENGINE)
    on_hf, on_vllm, untuned = (
        run("multieurlex_en", lm, data, gen_kwargs="max_gen_toks=8")
        for lm in (HFLM(weights, peft=adapter, device="cpu"), tuned, ours)
    )
    assert replies(on_vllm) == replies(on_hf) != replies(untuned)
    assert on_vllm["configs"]["multieurlex_en"]["metadata"]["legal_run"]["training"]["level"] == "level_3"
