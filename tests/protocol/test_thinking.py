"""Whether a model reasons, and whether it has finished, is read from its replies. It needs no flag."""

import pytest
import torch
from families import BIELIK, real_template
from lm_eval.models.huggingface import HFLM
from servers import asks_about, write
from support import Scripted, law, replies, run, save, scores, signature, verb, write_cell, write_laws
from tiny_models import TURNS

from lm_eval_legal import load
from lm_eval_legal.messages import LegalError
from lm_eval_legal.models.hf import LegalHFLM, decoding

CHAT = {"apply_chat_template": True}
# It holds a wrong answer to every kind of task, and the stop string of a ranking.
DRAFT = "common\n1. law\n2. energy\n3. trade\n4. opinion\n5. transport\n6. geography\n- art. 9 k.k.\n"
PROSE = "Let me see, art. 9 k.k. comes up in the text of this case, and so does much else that needs a look. "
ANSWERS = {"mlb_ctc_pl": "supreme", "multieurlex_l1_en": "1. trade policy", "mlb_ne_pl": "- art. 5 k.c.\n"}
TAGS = [
    ("<think>", "</think>"),
    ("<ifm|think>", "</ifm|think>"),
    ("<mm:think>", "</mm:think>"),
    ("[THINK]", "[/THINK]"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|><|open|>response<|sep|>"),
    ("<|channel>thought\n", "<channel|>"),
    (
        "<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>",
    ),
    # The pack has never seen these.
    ("<ponder>", "</ponder>"),
    ("<|begin_of_plan|>", "<|end_of_plan|>"),
    ("[SCRATCH]", "[/SCRATCH]"),
]


class Acting(HFLM):
    """Everything of `hf` but the forward pass. It writes the script of each task, and then ends."""

    def __init__(self, model, script, template=TURNS, special=(), **options):
        super().__init__(model, device="cpu", **options)
        self.tokenizer.chat_template = template
        self.tokenizer.add_tokens(list(special), special_tokens=True)
        self.script, self.calls = script, []

    def _model_generate(self, context, max_length, stop, **options):
        prompt, room = self.tokenizer.decode(context[0]), max_length - context.shape[1]
        task = (
            "multieurlex_l1_en"
            if "Choose" in prompt
            else "mlb_ctc_pl"
            if "- supreme" in prompt
            else "mlb_ne_pl"
        )
        text = self.script.replace("ANSWER", ANSWERS[task]) + self.tokenizer.eos_token
        text = min((text[: text.index(one) + len(one)] for one in stop if one in text), key=len, default=text)
        self.calls.append((room, [one for one in stop if one != self.tokenizer.eos_token]))
        return torch.cat([context, torch.tensor([self.tokenizer.encode(text, verbose=False)[:room]])], dim=1)


@pytest.fixture
def three(tmp_path):
    """A folder on which `ANSWERS` are perfect."""
    write_laws(tmp_path, [law(str(n), ["7"], f"TEST{n} law") for n in range(5)])
    write_cell(tmp_path, "ctc_pl", ["supreme"] * 5, pool=["common", "supreme"])
    return write_cell(tmp_path, "ne_pl", [["art. 5 k.c."]] * 5)


def headlines(results):
    return [
        next(value for name, value in scores(results, task).items() if name in ("acc", "mrp", "f1"))
        for task in results["results"]
    ]


def faults(results, task="mlb_ctc_pl"):
    return [scores(results, task)[name] for name in ("unparsed", "truncated", "failed")]


@pytest.mark.parametrize("place", ["reply", "special", "prompt"])
@pytest.mark.parametrize(("opener", "closer"), TAGS)
def test_a_model_that_reasons_needs_no_flag(opener, closer, place, tiny_llama, three):
    script = ("" if place == "prompt" else opener) + DRAFT + "hm " * 1500 + closer + "ANSWER"
    options = {
        "template": TURNS + opener * (place == "prompt"),
        "special": [opener, closer] * (place == "special"),
    }
    plain, flagged = (
        run(list(ANSWERS), Acting(tiny_llama, script, **options, **flags), three, **CHAT)
        for flags in ({}, {"think_end_token": closer})
    )
    assert headlines(plain) == headlines(flagged) == [1, 1, 1]
    assert all(signature(plain, task) == signature(flagged, task) for task in ANSWERS)
    assert "thinking=" in signature(plain, "mlb_ctc_pl")


@pytest.mark.parametrize("script", [PROSE * 80 + "</think>ANSWER", PROSE * 80 + "</ponder>ANSWER"])
@pytest.mark.parametrize("task", ANSWERS)
def test_an_opener_out_of_sight(task, script, server, three):
    server.script = script.replace("ANSWER", ANSWERS[task])
    assert headlines(run(task, server.chat(), three, **CHAT)) == [1]


def test_long_reasons_with_no_tag_at_all(server, three):
    server.script = PROSE * 80 + "\nAnswer: supreme"
    assert headlines(run("mlb_ctc_pl", server.chat(), three, **CHAT)) == [1]


@pytest.mark.parametrize("shape", ["openai", "anthropic"])
@pytest.mark.parametrize("hidden_tokens", [50, 1020, 3000])
def test_reasoning_hidden_behind_an_api(shape, hidden_tokens, server, three):
    server.hidden_tokens = hidden_tokens
    for task, answer in ANSWERS.items():
        server.script = "Here is my answer to this:\n" + answer
        results = run(task, server.chat(shape), three, **CHAT)
        assert headlines(results) == [1] and faults(results, task) == [0, 0, 0]
        assert "thinking=" in signature(results, task)


def test_a_back_end_that_tells_nothing(three):
    def lm(script):
        return Scripted(lambda one: write(script, one.args[1]["max_gen_toks"], one.args[1]["until"])[0])

    assert headlines(run("mlb_ctc_pl", lm(f"<ponder>{DRAFT}{PROSE * 80}</ponder>supreme"), three)) == [1]
    assert faults(run("mlb_ctc_pl", lm(PROSE * 5), three)) == [1, 0, 0]
    assert faults(run("mlb_ctc_pl", lm(PROSE * 1000), three)) == [1, 1, 0]


@pytest.mark.parametrize(
    "template",
    [BIELIK, *map(real_template, ["gemma4", "lfm2_2_5", "qwen3", "qwen3_5_nothink", "cohere2", "tinyllama"])],
    ids=range(7),
)
def test_a_model_that_does_not_reason_keeps_its_limit_and_stops(template, tiny_llama, three):
    lm = Acting(tiny_llama, "ANSWER", template)
    results = run("mlb_ctc_pl,multieurlex_l1_en", lm, three, limit=1, **CHAT)
    assert lm.calls == [(47, ["\n<text>"]), (156, ["\n<text>", "\n6."])]
    assert headlines(results) == [1, 1] and "thinking" not in signature(results, "mlb_ctc_pl")


def test_thinking_that_is_turned_off_gets_no_room(tiny_llama, three):
    lm = Acting(
        tiny_llama, "ANSWER", real_template("qwen3"), enable_thinking=False, think_end_token="</think>"
    )
    run("mlb_ctc_pl", lm, three, **CHAT)
    assert {room for room, _ in lm.calls} == {47}


@pytest.mark.parametrize(
    ("script", "limits"),
    [
        ("supreme\n" + PROSE * 99, [47]),
        ("A common court heard it first. " + PROSE * 4 + "\nAnswer: supreme", [47, 303]),
        ("<wynik>supreme</wynik> That is all.", [47]),
    ],
    ids=["label first", "reasons first", "an unknown tag around the label"],
)
def test_a_reply_gets_only_the_room_that_it_needs(script, limits, server, three):
    server.script = script
    results = run("mlb_ctc_pl", server.chat(), three, limit=1, **CHAT)
    assert server.limits == limits and headlines(results) == [1] and faults(results) == [0, 0, 0]


def test_a_list_that_is_cut_short_gets_the_room_to_end(server, tmp_path):
    write_laws(tmp_path, [law("1", ["7", "8"])])
    server.script = f"1. trade policy - {PROSE * 8}\n2. opinion (EU)"
    assert headlines(run("multieurlex_l1_en", server.chat(), tmp_path, **CHAT)) == [1]


@pytest.mark.parametrize("start", ["", "<div>", "<zzz>"])
def test_babble_costs_a_reasoning_budget_only_in_a_trial(start, server, tmp_path):
    write_cell(write_cell(tmp_path, "ctc_pl", ["supreme"] * 40), "jfc_pl", ["SENTENCE"] * 40)
    server.script = start + "la " * 9000
    results = run("mlb_ctc_pl,mlb_jfc_pl", server.chat(num_concurrent=4), tmp_path, **CHAT)
    assert sum(limit > 400 for limit in server.limits) == 3
    assert faults(results) == [1, 1, 0] and "thinking" not in signature(results, "mlb_ctc_pl")


@pytest.mark.parametrize("others_reason", [False, True])
def test_a_copy_of_the_document_starts_no_trial_but_follows_one(others_reason, server, tmp_path):
    write_cell(tmp_path, "ctc_pl", ["supreme"] * 4, chars=6000)
    texts = [document.text for document in load("mlb_ctc_pl", tmp_path)]

    def script(body):
        text = next(text for text in texts if text in body["messages"][-1]["content"])
        return (PROSE * 80 if others_reason and text != texts[0] else text) + "\nFinal answer: supreme"

    server.script = script
    results = run("mlb_ctc_pl", server.chat(), tmp_path, **CHAT)
    assert sum(limit > 400 for limit in server.limits) == 4 * others_reason
    assert headlines(results) == [others_reason]
    assert faults(results) == [not others_reason, not others_reason, 0]


def test_a_large_run_reads_most_documents_once(server, tmp_path):
    server.hidden_tokens = 500
    results = run("mlb_ctc_pl", server.chat(), write_cell(tmp_path, "ctc_pl", ["supreme"] * 70), **CHAT)
    assert headlines(results) == [1] and len(server.bodies) < 1.1 * 70


def test_a_model_that_reasons_on_one_document_gets_room_there(server, three):
    server.script = lambda body: f"<think>{PROSE * 50}</think>" * asks_about(body, 3) + "supreme"
    assert headlines(run("mlb_ctc_pl", server.chat(), three, **CHAT)) == [1]
    assert server.limits == [47] * 5 + [47 + 8192]


@pytest.mark.parametrize(
    ("script", "template", "flags"),
    [
        ("<think>ANSWER\n" + "hm " * 9000, TURNS, {}),
        ("ANSWER\n" + "hm " * 9000, TURNS + "<think>\n", {}),
        ("ANSWER\n" + "hm " * 9000, TURNS + "<think>\n", {"think_end_token": "</think>"}),
        ("<ponder>ANSWER\n" + "hm " * 9000, TURNS, {}),
        ("<|channel|>analysis<|message|>ANSWER\n" + "hm " * 9000, TURNS, {"think_end_token": "<|message|>"}),
    ],
    ids=range(5),
)
def test_reasoning_that_never_ends_is_truncated_and_rescored_alike(
    script, template, flags, tiny_llama, three
):
    results = run(list(ANSWERS), Acting(tiny_llama, script, template, **flags), three, limit=2, **CHAT)
    assert headlines(results) == [0, 0, 0] and all(faults(results, task) == [1, 1, 0] for task in ANSWERS)
    path = save(results, three / "results", "m")
    assert verb("rescore", path).count(" 0.0%") == 3
    with pytest.raises(LegalError, match="most of its replies were truncated"):
        verb("export", path.parent, "--out", three / "out")


def test_a_finished_reply_is_never_marked_unfinished(server, tiny_llama, three):
    server.script = "<think>hm</think>supreme\n\n" + PROSE * 25
    results = run(
        "mlb_ctc_pl", server.chat(think_end_token="</think>"), three, gen_kwargs="max_gen_toks=2048", **CHAT
    )
    assert headlines(results) == [1] and replies(results)["mlb_ctc_pl"][0].startswith("supreme")
    skips_reasoning = Acting(tiny_llama, "ANSWER", TURNS + "<think>\n")
    assert headlines(run(list(ANSWERS), skips_reasoning, three, **CHAT)) == [1, 1, 1]
    assert faults(run("mlb_ctc_pl", Acting(tiny_llama, "I can't tell."), three, **CHAT)) == [1, 0, 0]


def test_the_users_limit_is_final_and_their_stops_spare_the_reasoning(server, three):
    server.script = "<think>common; or not</think>supreme; common"
    results = run("mlb_ctc_pl", server.chat(), three, gen_kwargs={"max_gen_toks": 9, "until": [";"]}, **CHAT)
    assert headlines(results) == [1] and set(server.limits) == {9}


def test_a_document_gives_way_to_reasoning_and_the_signature_says_so(tiny_llama, tmp_path):
    write_cell(tmp_path, "ctc_pl", ["supreme"] * 2, chars=2600)
    direct, thinking = (
        run("mlb_ctc_pl", Acting(tiny_llama, script, max_length=1500), tmp_path, **CHAT)
        for script in ("ANSWER", "<think>" + "hm " * 150 + "</think>ANSWER")
    )
    assert headlines(direct) == headlines(thinking) == [1]
    assert "fitted" not in signature(direct, "mlb_ctc_pl") and "fitted=2@" in signature(
        thinking, "mlb_ctc_pl"
    )
    assert scores(thinking, "mlb_ctc_pl")["cut"] == 1


def test_a_window_with_no_room_for_reasoning_stops_the_run(tiny_llama, three):
    with pytest.raises(LegalError, match=r"This model reasons, and its window is too small.*\n  mlb_ctc_pl"):
        run("mlb_ctc_pl", Acting(tiny_llama, "<think>" + "hm " * 99, max_length=420), three, **CHAT)


@pytest.mark.parametrize(("opener", "closer"), [("<think>", "</think>"), ("<ponder>", "</ponder>")])
def test_constrained_decoding_lets_a_model_reason_first(opener, closer, tiny_llama, three, monkeypatch):
    lm, hand_out = LegalHFLM(tiny_llama, device="cpu"), decoding._hand_out
    script = [*lm.tokenizer.encode(opener + " hm" * 80 + f" {closer}\n\nsupreme"), lm.eot_token_id]

    def acting(rows, counts, logits, penalty):
        wanted = [
            len(row.tokens) + ahead for row, count in zip(rows, counts, strict=True) for ahead in range(count)
        ]
        for place, position in enumerate(wanted):
            logits[place, script[min(position, len(script) - 1)]] += 1000
        return hand_out(rows, counts, logits, penalty)

    monkeypatch.setattr(decoding, "_hand_out", acting)
    results = run("mlb_ctc_pl", lm, three, {"decoding": "constrained"}, **CHAT)
    assert all(
        reply.startswith(opener + " hm hm") and closer in reply for reply in replies(results)["mlb_ctc_pl"]
    )
    assert faults(results) == [0, 0, 0] and "thinking=" in signature(results, "mlb_ctc_pl")


def test_a_stop_string_that_fires_in_notes_loses_no_answer(tiny_llama, three):
    notes = "Notes:\n" + "".join(f"{n}. law: only a side issue\n" for n in range(1, 8))
    lm = Acting(tiny_llama, notes + "\nResult:\nANSWER")
    assert headlines(run("multieurlex_l1_en", lm, three, limit=1, **CHAT)) == [1]
    assert [stops for _, stops in lm.calls] == [["\n<text>", "\n6."], []]
