import random

import pytest
import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from support import (
    NAMES,
    SMOL,
    law,
    prose,
    replies,
    run,
    scores,
    signature,
    write_labels,
    write_laws,
)
from tiny_models import ARCHITECTURES, hf, least_tokens, save_tiny, tokens_fed

from lm_eval_legal import load
from lm_eval_legal.messages import LegalError
from lm_eval_legal.models.hf import LegalHFLM, decoding
from lm_eval_legal.models.hf.shared_prefix import SharedPrefixCache
from lm_eval_legal.protocol.tokens import PromptTokenizer

TASKS = "multieurlex_l1_en,mlb_ctc_pl"
CONSTRAINED = {"decoding": "constrained"}


@pytest.fixture
def uneven(data):
    return write_laws(data, [law(str(n), ["7", "8"], prose(40 + 150 * n, n)) for n in range(7)])


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_replies_equal_stock_hf(architecture, uneven, tmp_path, tokenizer):
    model = save_tiny(tmp_path / "model", tokenizer, architecture)
    ours = hf(LegalHFLM, model, batch_size=3)
    options = {"gen_kwargs": "max_gen_toks=8", "limit": 2 if architecture in ("t5", "mamba") else None}
    expected, actual = (run(TASKS, lm, uneven, **options) for lm in (hf(HFLM, model), ours))
    assert replies(actual) == replies(expected)
    assert signature(actual, "mlb_ctc_pl") == signature(expected, "mlb_ctc_pl")


@pytest.mark.parametrize("settings", [{}, CONSTRAINED], ids=["free", "constrained"])
@pytest.mark.parametrize("architecture", sorted(ARCHITECTURES.keys() - {"t5", "mamba"}))
def test_every_architecture_reads_its_prefix_once(architecture, settings, uneven, tmp_path, tokenizer):
    lm = hf(LegalHFLM, save_tiny(tmp_path / "model", tokenizer, architecture))
    fed = tokens_fed(lm)
    results = run("multieurlex_en", lm, uneven, settings, num_fewshot=3, gen_kwargs="max_gen_toks=8")
    least = least_tokens(results, tokenizer)
    # Beside the prompts, it reads 8 tokens of each reply and those of a trial.
    assert least - 7 <= sum(fed) <= least + 7 * 8 + 120


@pytest.mark.parametrize(
    "generation",
    [
        {"repetition_penalty": 3.0},
        {"no_repeat_ngram_size": 1},
        {"eos_token_id": list(range(2, 9000))},
        {"num_beams": 2},
        {"do_sample": True, "temperature": 5.0, "max_new_tokens": 40, "min_new_tokens": 30},
    ],
    ids=lambda generation: next(iter(generation)),
)
def test_only_the_end_tokens_of_a_models_own_settings_apply(generation, uneven, tmp_path, tokenizer):
    def evaluate(kind, settings, **asked):
        shape = {"initializer_range": 0.05, "tie_word_embeddings": True}
        lm = hf(
            kind, save_tiny(tmp_path / str(bool(settings)), tokenizer, "llama", generation=settings, **shape)
        )
        before = lm.model.generation_config.to_dict()
        results = run(TASKS, lm, uneven, gen_kwargs={"max_gen_toks": 8, **asked})
        assert lm.model.generation_config.to_dict() == before
        return replies(results)

    stock, greedy = evaluate(HFLM, generation), evaluate(HFLM, {})
    assert evaluate(LegalHFLM, generation) == stock
    assert (stock == greedy) == ("eos_token_id" not in generation)
    if generation.keys() & {"repetition_penalty", "no_repeat_ngram_size"}:
        assert evaluate(LegalHFLM, {}, **generation) == evaluate(HFLM, {}, **generation) != greedy


@pytest.mark.parametrize("chat", [False, True])
def test_a_real_model_gives_stock_replies(chat):
    options = {"apply_chat_template": chat, "limit": 3, "gen_kwargs": "max_gen_toks=32"}
    expected, actual = (run("legal_sample", hf(kind, SMOL), **options) for kind in (HFLM, LegalHFLM))
    assert replies(actual) == replies(expected)
    assert scores(actual, "legal_sample_ranking")["unparsed"] == 0


def test_the_attention_that_a_gpu_uses_gives_stock_replies(tiny_llama, uneven, monkeypatch):
    monkeypatch.setattr("lm_eval_legal.models.hf.shared_prefix._has_cpu_kernel", lambda *_: False)
    ours = hf(LegalHFLM, tiny_llama, batch_size=3)
    expected, actual = (
        run(TASKS, lm, uneven, gen_kwargs="max_gen_toks=8") for lm in (hf(HFLM, tiny_llama), ours)
    )
    assert ours._can_pack and replies(actual) == replies(expected)


def reciting(lm, script):
    """Makes a real model's logits follow a script: the token after the prompt's end is the script's next one."""
    ids, head = lm.tokenizer.encode(script), lm.model.get_output_embeddings()
    seen = {}

    def note(_, __, inputs):
        seen.update(inputs)

    def steer(_, __, logits):
        kept = seen["logits_to_keep"]
        positions = seen["position_ids"][0][kept] - lm.prompt_length + 1
        for row, position in enumerate(positions.tolist()):
            logits[0, row, ids[position] if position < len(ids) else lm.eot_token_id] += 1000

    assert lm._can_pack
    lm.model.register_forward_pre_hook(note, with_kwargs=True)
    head.register_forward_hook(steer)


def test_a_free_list_is_drafted_and_a_wrong_draft_changes_nothing(tiny_llama, data, tokenizer):
    script = " agriculture, forestry and fisheries\n2. EUROPEAN UNION\n3. agriculture, forests\n4. aid policy\nDone"
    lm = hf(LegalHFLM, tiny_llama)
    lm.prompt_length = len(tokenizer.encode(load("multieurlex_en", data)[0].prompt))
    reciting(lm, script)
    fed = tokens_fed(lm)
    assert replies(run("multieurlex_en", lm, data, limit=1)) == {"multieurlex_en": [script]}
    assert len(fed) < 0.7 * len(tokenizer.encode(script))


def test_a_reply_that_copies_its_document_or_loops_is_drafted(tiny_llama, tmp_path, tokenizer):
    text = prose(600, 1)
    write_laws(tmp_path, [law("a", ["7"], text)])
    lm = hf(LegalHFLM, tiny_llama)
    lm.prompt_length = len(tokenizer.encode(load("multieurlex_en", tmp_path)[0].prompt))
    script = f" {text[:400]} but" + " and on" * 60 + " to its end"
    reciting(lm, script)
    fed = tokens_fed(lm)
    results = run("multieurlex_en", lm, tmp_path, gen_kwargs={"max_gen_toks": 600})
    assert replies(results) == {"multieurlex_en": [script]}
    assert len(fed) < 0.25 * len(tokenizer.encode(script))


def test_a_base_model_stops_once_it_has_given_its_label(tiny_llama, data, tokenizer):
    lm = hf(LegalHFLM, tiny_llama)
    lm.prompt_length = len(tokenizer.encode(load("mlb_ctc_pl", data)[0].prompt))
    reciting(lm, " supreme\n\nThe court then went on and on" + " and on" * 99)
    assert replies(run("mlb_ctc_pl", lm, data, limit=1)) == {
        "mlb_ctc_pl": [" supreme\n\nThe court then went on"]
    }


@pytest.mark.parametrize("architecture", ["llama", "gemma3_text"])
def test_a_constrained_list_takes_a_pass_only_at_a_fork(architecture, data, tmp_path, tokenizer):
    lm = hf(LegalHFLM, save_tiny(tmp_path / "model", tokenizer, architecture))
    run("multieurlex_en", lm, data, CONSTRAINED, limit=1)
    fed = tokens_fed(lm)
    ((reply,),) = replies(run("multieurlex_en", lm, data, CONSTRAINED, limit=1)).values()
    assert len(fed) <= 0.45 * len(tokenizer.encode(reply))


@pytest.mark.parametrize("architecture", ["llama", "gemma3_text", "qwen3_5_text"])
def test_a_constrained_list_is_the_greedy_one(architecture, uneven, tmp_path, tokenizer):
    lm = hf(LegalHFLM, save_tiny(tmp_path / "model", tokenizer, architecture))
    names = [name for name in NAMES.values() if not name.startswith(("trade ", "opinion "))]
    write_labels(
        uneven, {key: name for key, name in NAMES.items() if name in names} | {"7": "zoo", "8": "quota"}
    )
    first_tokens = {tokenizer.encode(f" {name}")[0]: name for name in [*names, "zoo", "quota"]}
    for sample in run("multieurlex_en", lm, uneven, CONSTRAINED)["samples"]["multieurlex_en"]:
        text, left = sample["arguments"][0][0], dict(first_tokens)
        for rank in range(2, 7):
            logits = lm.model(torch.tensor([tokenizer.encode(text)], device=lm.device)).logits[0, -1]
            text += f" {left.pop(max(left, key=lambda token: logits[token]))}\n{rank}."
        assert sample["arguments"][0][0] + sample["resps"][0][0] == text.rpartition("\n")[0]


def test_other_tasks_run_as_on_hf(tiny_llama):
    generate = [
        Instance("generate_until", {}, (prose(50, n), {"until": ["x"], "max_gen_toks": 5}), 0)
        for n in range(3)
    ]
    score = [Instance("loglikelihood", {}, ("The council", " shall"), 0)]
    stock, ours = hf(HFLM, tiny_llama), hf(LegalHFLM, tiny_llama)
    run("legal_sample_classification", ours, limit=1)
    assert ours.generate_until(generate) == stock.generate_until(generate)
    assert ours.loglikelihood(score) == stock.loglikelihood(score)


def test_running_out_of_memory_halves_the_batch(tiny_llama, uneven, monkeypatch):
    options = {"gen_kwargs": "max_gen_toks=6"}
    expected, step = run(TASKS, hf(LegalHFLM, tiny_llama), uneven, **options), SharedPrefixCache.step

    def scarce(cache, feeds, new_rows):
        if len(feeds) > 2:
            raise torch.OutOfMemoryError
        return step(cache, feeds, new_rows)

    monkeypatch.setattr(SharedPrefixCache, "step", scarce)
    assert replies(run(TASKS, hf(LegalHFLM, tiny_llama), uneven, **options)) == replies(expected)


def test_spliced_tokens_are_the_tokens_of_the_whole_prompt(tokenizer):
    generator = random.Random(0)
    for seed in range(40):
        shared = prose(generator.randrange(300, 1500), seed) + generator.choice(
            ["", " ", "\n", "a" * 500, "1" * 401]
        )
        prompts = [shared + generator.choice(["", " ", "\n\n", "23"]) + prose(60, n) for n in range(4)]
        assert list(map(PromptTokenizer(tokenizer.encode, prompts), prompts)) == list(
            map(tokenizer.encode, prompts)
        )


def decoded_rows(monkeypatch, fail_after=None):
    decoded, decode = [], decoding.packed

    def counting(*arguments):
        for row in decode(*arguments):
            if len(decoded) == fail_after:
                raise KeyboardInterrupt
            decoded.append(row)
            yield row

    monkeypatch.setattr(decoding, "packed", counting)
    return decoded


@pytest.mark.parametrize("settings", [{}, CONSTRAINED])
def test_use_cache_resumes(settings, tiny_llama, uneven, tmp_path, monkeypatch):
    def evaluate(**options):
        return replies(
            run(TASKS, hf(LegalHFLM, tiny_llama), uneven, settings, gen_kwargs="max_gen_toks=20", **options)
        )

    expected = evaluate()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        decoded_rows(patch, fail_after=9)
        evaluate(use_cache=str(tmp_path / "replies"))
    decoded = decoded_rows(monkeypatch)
    assert evaluate(use_cache=str(tmp_path / "replies")) == expected
    assert len(decoded) == sum(map(len, expected.values())) - 9


def test_use_cache_never_serves_another_model_or_decoding(data, tmp_path, tokenizer):
    def evaluate(lm, settings=None):
        options = {"use_cache": str(tmp_path / "replies"), "gen_kwargs": "max_gen_toks=12"}
        return tuple(replies(run("mlb_ctc_pl", lm, data, settings, **options))["mlb_ctc_pl"])

    seen = [
        evaluate(hf(LegalHFLM, save_tiny(tmp_path / "model", tokenizer, "llama", seed))) for seed in (1, 2)
    ]
    seen.append(evaluate(hf(LegalHFLM, str(tmp_path / "model")), CONSTRAINED))
    in_memory = LegalHFLM(hf(HFLM, str(tmp_path / "model")).model, tokenizer=tokenizer)
    for _ in range(2):
        torch.nn.init.normal_(
            in_memory.model.lm_head.weight, generator=torch.Generator(in_memory.device).manual_seed(len(seen))
        )
        seen.append(evaluate(in_memory))
    assert len(set(seen)) == 5


@pytest.mark.parametrize(
    ("architecture", "chat", "options"),
    [
        ("llama", False, {}),
        ("llama", True, {}),
        ("llama", True, {"think_end_token": "</think>", "max_length": 1000}),
        ("mistral", True, {}),
        ("qwen3_5_text", False, {}),
        ("t5", False, {}),
    ],
)
def test_constrained_replies_are_distinct_labels(architecture, chat, options, data, tmp_path, tokenizer):
    lm = hf(LegalHFLM, save_tiny(tmp_path / "model", tokenizer, architecture), **options)
    results = run("multieurlex_l1_el,mlb_ctc_pl", lm, data, CONSTRAINED, apply_chat_template=chat)
    ranking = scores(results, "multieurlex_l1_el")
    assert (ranking["unparsed"], ranking["invalid"], scores(results, "mlb_ctc_pl")["unparsed"]) == (0, 0, 0)
    for sample in results["samples"]["multieurlex_l1_el"]:
        assert len(sample["resps"][0][0].splitlines()) == max(5, len(sample["doc"]["gold"]))
    assert {reply.strip() for reply in replies(results)["mlb_ctc_pl"]} <= {
        "common",
        "supreme",
        "ordinary",
        "appeal_chamber",
    }
    assert "decoding=constrained" in signature(results, "mlb_ctc_pl")


def test_constrained_with_7390_labels_and_a_tight_limit(tiny_llama, data):
    write_labels(data, NAMES | {f"x{n}": f'{prose(25, n)} "{n}" \\' for n in range(7390 - len(NAMES))})
    for limit in (None, 40):
        results = run(
            "multieurlex_all_en",
            hf(LegalHFLM, tiny_llama),
            data,
            CONSTRAINED,
            limit=2,
            gen_kwargs={"max_gen_toks": limit},
        )
        assert (
            scores(results, "multieurlex_all_en")["unparsed"],
            scores(results, "multieurlex_all_en")["invalid"],
        ) == (0, 0)


def test_constrained_refuses_stock_hf_and_sampling(tiny_llama, data):
    with pytest.raises(LegalError, match="HFLM cannot do it"):
        run("mlb_ctc_pl", hf(HFLM, tiny_llama), data, CONSTRAINED)
    with pytest.raises(LegalError, match="is greedy"):
        run(
            "mlb_ctc_pl",
            hf(LegalHFLM, tiny_llama),
            data,
            CONSTRAINED,
            gen_kwargs="do_sample=True,temperature=1",
        )
