"""Labels ranked by likelihood: the reference, the fast paths of `legal-hf`, and what becomes of such a run."""

import json
from math import log, log2

import pytest
import torch
from lm_eval.models.huggingface import HFLM
from lm_eval.models.openai_completions import LocalCompletionsAPI
from support import (
    NAMES,
    SMOL,
    Scripted,
    Weighing,
    assert_same_likelihoods,
    docs,
    law,
    prose,
    replies,
    run,
    save,
    scores,
    signature,
    verb,
    write_cell,
    write_labels,
    write_laws,
)
from tiny_models import ARCHITECTURES, TURNS, Watched, hf, least_tokens, save_tiny, tokens_fed

from lm_eval_legal import catalog, load, score
from lm_eval_legal.messages import LegalError
from lm_eval_legal.models.hf import LegalHFLM

LIKELIHOOD = {"decoding": "likelihood"}
TASKS = "multieurlex_l1_en,mlb_ctc_pl,mlb_ne_pl"


@pytest.fixture
def data(data):
    return write_cell(data, "ne_pl", [["art. 5 k.c."], ["art. 5 k.c.", "art. 6 k.c."]] * 2)


def test_a_label_is_its_name_and_the_end_of_its_line_in_the_place_of_the_first_answer(data):
    write_laws(data, [law("a", ["100147", "100145"])])
    values = {" law\n": -1, " energy\n": -2, " trade\n": -3, " trade\n2. law\n": -14 * log(2)}
    model = Weighing(lambda request: values.get(request.args[1], -50))
    results = run("multieurlex_l1_en", model, data, LIKELIHOOD)
    (prompt,) = set(model.prompts)
    assert prompt.endswith("\n1.") and len(model.requests) == len(NAMES) + 1
    ((ranking,),) = replies(results).values()
    assert ranking[:3] == ["law", "energy", "trade"] and sorted(ranking) == sorted(NAMES.values())
    found = scores(results, "multieurlex_l1_en")
    assert (found["mrp"], found["r_at_5"], found["bpb"]) == (0.5, 1, pytest.approx(1))
    assert "decoding=likelihood" in signature(results, "multieurlex_l1_en")
    assert results["higher_is_better"]["multieurlex_l1_en"]["bpb"] is False


@pytest.mark.parametrize("chat", [False, True])
def test_the_reference_is_the_sum_over_the_models_own_logits(chat, tiny_llama, data, tokenizer):
    lm = hf(HFLM, tiny_llama)
    results = run(TASKS, lm, data, LIKELIHOOD, apply_chat_template=chat, num_fewshot=1, limit=1)

    def log_probability(prompt, text):
        ids, start = tokenizer.encode(prompt + text), len(tokenizer.encode(prompt))
        logits = lm.model(torch.tensor([ids], device=lm.device)).logits[0].log_softmax(-1)
        return sum(logits[place - 1, ids[place]].item() for place in range(start, len(ids)))

    for task, (sample,) in results["samples"].items():
        prompt, space = sample["arguments"][0][0], "" if chat and task == "mlb_ctc_pl" else " "
        expected = [log_probability(prompt, f"{space}{name}\n") for name in sample["resps"][0][0]]
        assert sample["doc"].get("log_probabilities", []) == pytest.approx(expected, rel=1e-4)
        gold = space + sample["target"].removeprefix("1. ").removeprefix("- ") + "\n"
        assert sample["bpb"] == pytest.approx(
            -log_probability(prompt, gold) / log(2) / len(gold.encode()), rel=1e-4
        )


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_legal_hf_gives_the_reference_and_reads_each_prompt_once(architecture, data, tmp_path, tokenizer):
    model = save_tiny(tmp_path / "model", tokenizer, architecture)
    write_laws(data, [law(str(n), ["7", "8"], prose(50 + 1200 * n, n)) for n in range(2)])
    ours = hf(LegalHFLM, model)
    fed = tokens_fed(ours)
    expected, actual = (run(TASKS, lm, data, LIKELIHOOD, limit=2) for lm in (hf(HFLM, model), ours))
    assert_same_likelihoods(actual, expected)
    assert sum(fed) < (2 if architecture == "mamba" else 1.6) * least_tokens(actual, tokenizer)


@pytest.mark.parametrize("chat", [False, True])
def test_a_real_model_gives_the_reference(chat):
    options = {"apply_chat_template": chat, "limit": 1, "num_fewshot": 0}
    expected, actual = (
        run("legal_sample", hf(kind, SMOL), None, LIKELIHOOD, **options) for kind in (HFLM, LegalHFLM)
    )
    assert_same_likelihoods(actual, expected)


@pytest.mark.parametrize("architecture", ["llama", "gemma3_text"])
def test_the_best_of_many_labels_are_exact_though_most_are_left_unweighed(
    architecture, data, tmp_path, tokenizer
):
    names = NAMES | {f"x{n}": f"{prose(6 + n % 25, n)} {n % 7}" for n in range(600)}
    write_labels(write_laws(data, [law("a", ["7"], "A law.")]), names)
    model = save_tiny(tmp_path / "model", tokenizer, architecture)
    ours = hf(LegalHFLM, model)
    fed = tokens_fed(ours)
    stock = hf(HFLM, model, batch_size=16)
    expected, actual = (run("multieurlex_all_en", lm, data, LIKELIHOOD) for lm in (stock, ours))
    assert_same_likelihoods(actual, expected)
    assert len(replies(actual)["multieurlex_all_en"][0]) == 20
    assert sum(fed) < 0.7 * sum(len(tokenizer.encode(name)) for name in set(names.values()))


def test_the_cost_is_announced_and_the_cache_resumes(data, tmp_path, caplog):
    options = {"use_cache": str(tmp_path / "replies")}
    expected = run(TASKS, model := Weighing(), data, LIKELIHOOD, **options)
    ranked = [request for request in model.requests if request.task_name != "mlb_ne_pl"]
    assert (
        f"about {6 * 13 + 6 * 3} requests" in caplog.text and 6 * 12 + 6 * 3 < len(ranked) <= 6 * 13 + 6 * 3
    )
    assert "--model legal-hf or legal-vllm" in caplog.text
    assert_same_likelihoods(run(TASKS, again := Weighing(), data, LIKELIHOOD, **options), expected)
    assert not again.requests


@pytest.mark.parametrize("as_ids", [True, False])
def test_a_completion_api_gets_whole_prompts(as_ids, data, server, tokenizer):
    def echo(body):
        prompts = body["prompt"] if as_ids else [tokenizer.encode(body["prompt"])]
        values = [[None] + [-1.0] * len(prompt) for prompt in prompts]
        choices = [{"token_logprobs": own, "top_logprobs": [{"a": 0}] * len(own)} for own in values]
        return 200, {"choices": [{"index": index, "logprobs": own} for index, own in enumerate(choices)]}

    server.fault = echo
    write_cell(data, "ctc_pl", ["common", "appeal_chamber"], chars=7900)
    lm = LocalCompletionsAPI(
        f"{server.url}/completions", "huggingface", model=SMOL, tokenized_requests=as_ids
    )
    results = run("mlb_ctc_pl", lm, data, LIKELIHOOD)
    assert docs(results, "log_probabilities") == [[-2, -len(tokenizer.encode(" appeal_chamber\n"))]] * 2
    sent = server.bodies[0]["prompt"]
    assert len(sent[0] if as_ids else tokenizer.encode(sent)) > 2500 and lm.max_length == 2047
    nothing = {"index": 0, "logprobs": {"token_logprobs": [-1], "top_logprobs": [{"a": -1}]}}
    server.fault = lambda body: (200, {"choices": [nothing]})
    with pytest.raises(LegalError, match="supports `echo`"):
        run("mlb_ctc_pl", lm, data, LIKELIHOOD)


def test_what_cannot_give_a_likelihood_is_told_so(data, server, tiny_llama):
    chat = {"apply_chat_template": True}
    with pytest.raises(LegalError, match="A chat API never does"):
        run("mlb_ctc_pl", server.chat(), data, LIKELIHOOD, **chat)
    for reasoner in (Watched(tiny_llama, template=TURNS + "<think>\n"), Watched(tiny_llama, "<think>Well")):
        with pytest.raises(LegalError, match="reasons before it answers"):
            run("mlb_ctc_pl", reasoner, data, LIKELIHOOD, **chat)
    with pytest.raises(LegalError, match="no finite likelihood"):
        run("mlb_ctc_pl", Weighing(lambda request: float("nan")), data, LIKELIHOOD)
    with pytest.raises(LegalError, match="which predictions lack"):
        score("legal_base_mlb_ctc_pl", {}, data)
    assert not server.bodies


def test_groups_have_bpb_and_norms_have_nothing_else(data):
    write_cell(data, "jfc_pl", ["SENTENCE", "DECISION"])
    results = run("mlb_pl", Weighing(), data, LIKELIHOOD, bootstrap_iters=10)
    assert results["higher_is_better"]["mlb_ne_pl"] == {"bpb": False}
    group, members = scores(results, "mlb_pl"), [scores(results, task)["bpb"] for task in results["samples"]]
    assert group["bpb"] == pytest.approx(sum(members) / 3) and "acc" in group and "f1" not in group


@pytest.fixture
def everything(data):
    write_laws(data, chars=5000, count=3)
    for leaf in catalog.resolve(["mlb"]):
        norms = [[f"art. {n} k.c." for n in range(1, size)] for size in (2, 400)]
        cell = leaf["legal_cell"]
        write_cell(data, cell, norms if cell.startswith("ne_") else ["a", "b"], chars=9000)
    return data


def test_legal_base_is_one_request_for_each_of_legal_lites_documents(everything, tokenizer):
    model = Weighing(lambda request: -log(2) * len(request.args[1].encode()))
    model.max_length, model.tok_encode = 10**5, tokenizer.encode
    results, lite = run("legal_base", model, everything), run("legal_lite", Scripted(), everything)
    assert docs(results, "id") == docs(lite, "id") and len(model.requests) == len(docs(lite, "id"))
    assert max(len(tokenizer.encode("".join(request.args))) for request in model.requests) <= 2048
    assert not any("fitted" in signature(results, task) for task in results["samples"])
    assert scores(results, "legal_base")["bpb"] == pytest.approx(1)
    assert {metric for metrics in results["higher_is_better"].values() for metric in metrics} == {"bpb"}
    record = results["configs"]["legal_base_mlb_ctc_pl"]["metadata"]["legal_run"]
    assert record["baseline"] == pytest.approx(log2(2) / len(" a\n"))


def test_legal_base_does_not_prompt_a_copy_of_the_list(data):
    base, lite = (load(f"legal_{group}_multieurlex_l1_en", data)[0].prompt for group in ("base", "lite"))
    assert base.endswith("</text>\n\nMost relevant labels:\n1.") and "from the list" in lite


def test_such_a_run_is_rescored_reported_and_verified_apart_from_generation(data, tmp_path):
    for name, bits in (("good", 1), ("poor", 2)):
        model = Weighing(lambda request, bits=bits: -bits * log(2) * len(request.args[1].encode()))
        path = save(run(TASKS, model, data, LIKELIHOOD), tmp_path / "results", name)
    save(run(TASKS, Scripted("supreme"), data), tmp_path / "results", "good")
    assert "mlb_ne_pl: bpb 2.000\n" in verb("rescore", path)
    verb("export", tmp_path / "results", "--model", "poor", "--out", tmp_path / "poor", "--allow-nonstandard")
    checked = verb("verify", tmp_path / "poor", "--data-dir", data, "--allow-nonstandard")
    assert "is verified" in checked and "legal_decoding is likelihood" in checked
    for source in (
        [tmp_path / "results"],
        [tmp_path / "results/good", tmp_path / "poor", "--data-dir", data],
    ):
        files = [word for kind in ("json", "html", "csv") for word in (f"--{kind}", tmp_path / f"r.{kind}")]
        verb("report", *source, *files)
        boards = {
            (board["name"], board["metric"]): [
                (one["model"], one["protocol"], one["metrics"].get("bpb")) for one in board["standings"]
            ]
            for board in json.loads((tmp_path / "r.json").read_text())["boards"]
        }
        by_likelihood = "0-shot, plain, decoding=likelihood"
        assert boards["mlb_ne_pl", "bpb"] == [("good", by_likelihood, 1), ("poor", by_likelihood, 2)]
        assert boards["mlb_ne_pl", "f1"] == [("good", "0-shot, plain", None)]
        assert len(boards["mlb_ctc_pl", "acc"]) == 3
