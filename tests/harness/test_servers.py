"""The API back ends, against servers that fail, refuse arguments, and may or may not tell their window."""

import json
from collections import Counter

import pytest
from lm_eval.models.openai_completions import LocalChatCompletion, LocalCompletionsAPI, OpenAIChatCompletion
from servers import asks_about, limit_of
from support import run, save, scores, signature, verb, write_cell

from lm_eval_legal.messages import LegalError

CHAT = {"apply_chat_template": True}


def choice(content, reason):
    return 200, {"choices": [{"index": 0, "message": {"content": content}, "finish_reason": reason}]}


FAULTS = {
    "null": ("openai", choice(None, "stop")),
    "filtered": ("openai", choice("common", "content_filter")),
    "empty by error": ("openai", choice("", "error")),
    "empty with no reason": ("openai", choice("", None)),
    "no choice": ("openai", (200, {"choices": []})),
    "an error with status 200": ("openai", (200, {"error": {"message": "overloaded"}})),
    "status 500": ("openai", (500, {})),
    "status 429": ("openai", (429, {})),
    "no block": ("anthropic", (200, {"content": [], "stop_reason": "end_turn"})),
    "refusal": ("anthropic", (200, {"content": [{"type": "text", "text": "No."}], "stop_reason": "refusal"})),
    "status 529": ("anthropic", (529, {"type": "error"})),
}


@pytest.fixture
def cell(tmp_path):
    return write_cell(tmp_path, "ctc_pl", ["supreme"] * 4, pool=["common", "supreme"])


def outcome(results):
    return [scores(results, "mlb_ctc_pl")[name] for name in ("acc", "unparsed", "truncated", "failed")]


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize(("shape", "fault"), FAULTS.values(), ids=FAULTS)
def test_a_failure_is_asked_again_counted_and_never_cached(shape, fault, workers, server, cell):
    def evaluate(**options):
        server.bodies.clear()
        return run("mlb_ctc_pl", server.chat(shape, num_concurrent=workers), cell, **CHAT, **options)

    tries = Counter()
    server.fault = lambda body: fault if tries.update([str(body)]) or tries[str(body)] == 1 else None
    assert outcome(evaluate()) == [1, 0, 0, 0] and len(server.bodies) == 8
    server.fault = lambda body: fault if asks_about(body, 2) else None
    for _ in range(2):
        assert outcome(evaluate(use_cache=str(cell / "replies"))) == [0.75, 0, 0, 0.25]
    server.fault = lambda body: None
    assert outcome(evaluate(use_cache=str(cell / "replies"))) == [1, 0, 0, 0] and len(server.bodies) == 1


def test_a_run_with_a_failure_is_not_standard_and_rescores_alike(server, cell):
    server.fault = lambda body: (500, {}) if asks_about(body, 2) else None
    path = save(run("mlb_ctc_pl", server.chat(), cell, **CHAT), cell / "results", "m")
    verb("rescore", path)
    assert "failed" in verb("report", path.parent)
    with pytest.raises(LegalError, match="the server gave no reply for 1 of its documents"):
        verb("export", path.parent, "--out", cell / "out")


def test_a_model_that_writes_nothing_has_not_failed(server, cell):
    server.fault = lambda body: choice("", "stop")
    assert outcome(run("mlb_ctc_pl", server.chat(), cell, **CHAT)) == [0, 1, 0, 0] and len(server.bodies) == 4


@pytest.mark.parametrize("fault", [choice(None, "stop"), (401, {"error": "wrong key"})], ids=["null", "401"])
def test_the_run_stops_if_the_first_requests_all_fail(fault, server, tmp_path):
    server.fault = lambda body: fault
    write_cell(tmp_path, "ctc_pl", ["supreme"] * 60)
    with pytest.raises(LegalError, match=r"The first 8 requests all failed: .*(empty reply|wrong key)"):
        run("mlb_ctc_pl", server.chat(), tmp_path, **CHAT)
    assert len(server.bodies) <= 10 * 3


def test_the_run_stops_if_the_server_goes_down_and_resumes(server, tmp_path):
    options = {"use_cache": str(tmp_path / "replies"), **CHAT}
    write_cell(tmp_path, "ctc_pl", ["supreme"] * 100)
    server.fault = lambda body: (503, {}) if len(server.bodies) > 20 else None
    with pytest.raises(LegalError, match="stopped answering"):
        run("mlb_ctc_pl", server.chat(), tmp_path, **options)
    server.fault = lambda body: None
    server.bodies.clear()
    assert outcome(run("mlb_ctc_pl", server.chat(), tmp_path, **options)) == [1, 0, 0, 0]
    assert len(server.bodies) == 80


def test_only_the_failed_prompt_of_a_batch_is_sent_again(server, cell, tiny_llama):
    texts = [{"index": n, "text": None if n == 1 else "supreme", "finish_reason": "stop"} for n in range(4)]
    server.fault = lambda body: (200, {"choices": texts}) if len(body["prompt"]) == 4 else None
    lm = LocalCompletionsAPI(f"{server.url}/completions", "huggingface", model=tiny_llama, batch_size=4)
    assert outcome(run("mlb_ctc_pl", lm, cell)) == [1, 0, 0, 0]
    assert [body["prompt"] for body in server.bodies[1:]] == [[server.bodies[0]["prompt"][1]]]


def test_a_self_hosted_server_is_told_to_be_greedy_unless_it_refuses(server, cell):
    run("mlb_ctc_pl", server.chat(), cell, **CHAT)
    assert (server.bodies[0]["repetition_penalty"], server.bodies[0]["skip_special_tokens"]) == (1, False)
    server.bodies.clear()
    server.fault = lambda body: (400, {"error": "unknown argument"}) if "repetition_penalty" in body else None
    assert outcome(run("mlb_ctc_pl", server.chat(), cell, **CHAT)) == [1, 0, 0, 0] and len(server.bodies) == 5


def test_a_lower_limit_of_the_servers_is_found_and_signed(server, cell):
    server.fault = lambda body: (400, {"error": "max_tokens is too large"}) if limit_of(body) > 4096 else None
    server.hidden_tokens = 1500
    assert outcome(run("mlb_ctc_pl", server.chat("anthropic"), cell, **CHAT)) == [1, 0, 0, 0]
    server.hidden_tokens = 5000
    results = run("mlb_ctc_pl", server.chat("anthropic"), cell, **CHAT)
    assert outcome(results) == [0, 1, 1, 0] and "thinking=2059," in signature(results, "mlb_ctc_pl")


@pytest.mark.parametrize(
    ("model", "temperature"), [("qwen2.5-7b", 0), ("gpt-4o", 0), ("gpt-5-mini", 1), ("o3", 1)]
)
def test_a_forced_temperature_is_undone_or_signed(model, temperature, server, cell, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    lm = OpenAIChatCompletion(base_url=f"{server.url}/chat/completions", model=model)
    results = run("mlb_ctc_pl", lm, cell, **CHAT)
    assert {body["temperature"] for body in server.bodies} == {temperature}
    assert ("temperature=1," in signature(results, "mlb_ctc_pl")) == bool(temperature)
    assert "repetition_penalty" not in server.bodies[0]


def test_a_chat_api_needs_the_chat_flag_and_gets_the_standard_prompt(server, tmp_path):
    write_cell(tmp_path, "ctc_pl", ["common", "supreme"], chars=12_000)
    with pytest.raises(LegalError, match="Add --apply_chat_template"):
        run("mlb_ctc_pl", server.chat(), tmp_path)
    results = run("mlb_ctc_pl", server.chat(), tmp_path, num_fewshot=1, **CHAT)
    assert [message["role"] for message in server.bodies[0]["messages"]] == ["user", "assistant", "user"]
    assert len(server.bodies[0]["messages"][2]["content"]) > 8000
    assert "fitted" not in signature(results, "mlb_ctc_pl")


@pytest.mark.parametrize(
    ("listed", "arguments", "window"),
    [
        (None, {}, 8192),
        (3000, {}, 3000),
        (3000, {"max_length": 2048}, 2048),
        (None, {"max_length": 2500, "tokenized_requests": False}, 2500),
        (12_000, {"max_length": 12_000}, 12_000),
    ],
)
def test_the_window_is_given_or_read(listed, arguments, window, server, tmp_path, tiny_llama, tokenizer):
    write_cell(tmp_path, "ne_pl", [["art. 5 k.c."]], chars=40_000)
    server.card = listed and {"id": tiny_llama, "max_model_len": listed}
    arguments |= {"base_url": f"{server.url}/completions", "model": tiny_llama}
    run("mlb_ne_pl", "local-completions", tmp_path, model_args=arguments)
    (body,) = server.bodies
    prompt = tokenizer.encode(body["prompt"]) if isinstance(body["prompt"], str) else body["prompt"][0]
    assert 0.9 * window < len(prompt) + body["max_tokens"] <= window


def test_max_length_holds_on_a_chat_api(server, tmp_path, tiny_llama, tokenizer):
    write_cell(tmp_path, "ctc_pl", ["supreme"], chars=9000)
    with pytest.raises(LegalError, match="tokenizer_backend=huggingface and tokenizer=NAME"):
        run("mlb_ctc_pl", server.chat(max_length=1500), tmp_path, **CHAT)
    lm = server.chat(max_length=1500, tokenizer_backend="huggingface", tokenizer=tiny_llama)
    run("mlb_ctc_pl", lm, tmp_path, **CHAT)
    assert 1300 < len(tokenizer.apply_chat_template(server.bodies[0]["messages"], return_dict=False)) < 1450
    assert "fitted" not in signature(
        run("mlb_ctc_pl", server.chat(max_length=32768), tmp_path, **CHAT), "mlb_ctc_pl"
    )


def test_a_window_that_is_unknown_or_too_large_stops_the_run(server, cell, tiny_llama, tokenizer):
    def evaluate(model, **options):
        run(
            "mlb_ctc_pl",
            LocalCompletionsAPI(f"{server.url}/completions", "huggingface", model=model, **options),
            cell,
        )

    tokenizer.save_pretrained(cell / "tokenizer")
    with pytest.raises(LegalError, match=r"Neither the server nor.*Add max_length"):
        evaluate(str(cell / "tokenizer"))
    with pytest.raises(LegalError, match="max_length is 9000, but the model's window is 8192"):
        evaluate(tiny_llama, max_length=9000)
    server.card = {"id": "alias", "max_model_len": 4096}
    with pytest.raises(LegalError, match="max_length is 5000, but the server's window is 4096"):
        evaluate(tiny_llama, max_length=5000)
    assert not server.bodies


def test_the_cache_goes_by_name_and_address_and_not_by_key(server, cell):
    for model, path, key in (
        ("one: 7b", "a", "x"),
        ("two: 7b", "a", "x"),
        ("one: 7b", "b", "x"),
        ("one: 7b", "a", "y"),
    ):
        arguments = {
            "base_url": f"{server.url}/{path}/chat/completions?key={key}",
            "model": model,
            "auth_token": key,
        }
        run(
            "mlb_ctc_pl",
            "local-chat-completions",
            cell,
            model_args=arguments,
            use_cache=str(cell / "replies"),
            **CHAT,
        )
    assert [body["model"] for body in server.bodies] == ["one: 7b"] * 4 + ["two: 7b"] * 4 + ["one: 7b"] * 4


def test_two_addresses_are_two_rows(server, cell):
    for path, server.script in (("a", "supreme"), ("b", "common")):
        lm = LocalChatCompletion(base_url=f"{server.url}/{path}/chat/completions", model="m")
        save(run("mlb_ctc_pl", lm, cell, **CHAT), cell / "results", "m")
    verb("report", cell / "results", "--json", cell / "report.json")
    (board,) = json.loads((cell / "report.json").read_text())["boards"]
    assert {one["model"]: one["score"] for one in board["standings"]} == {
        f"m (base_url={server.url}/a/chat/completions)": 100,
        f"m (base_url={server.url}/b/chat/completions)": 0,
    }
