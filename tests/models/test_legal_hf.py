import random
from types import SimpleNamespace

import llguidance.hf
import numpy as np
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
from tiny_models import ARCHITECTURES, save_tiny

from lm_eval_legal.messages import LegalError
from lm_eval_legal.models.hf import LegalHFLM, decoding
from lm_eval_legal.models.hf.rows import ConstrainedRow
from lm_eval_legal.models.hf.shared_prefix import SharedPrefixCache
from lm_eval_legal.protocol.model import Constraint
from lm_eval_legal.protocol.tokens import PromptTokenizer

TASKS = "multieurlex_l1_en,mlb_ctc_pl"
CONSTRAINED = {"decoding": "constrained"}


def hf(kind, model, **options):
    return kind(
        model, **{"device": "cuda" if torch.cuda.is_available() else "cpu", "dtype": "float32", **options}
    )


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
    assert ours._shares_prefix == (architecture in ("llama", "qwen3", "gpt2"))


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


def test_the_prefix_is_computed_once_and_rows_stop_on_their_own(tiny_llama, uneven, tokenizer):
    lm, fed = hf(LegalHFLM, tiny_llama, batch_size="auto"), []
    assert lm._shares_prefix
    lm.model.register_forward_pre_hook(
        lambda _, __, inputs: fed.append(inputs["input_ids"].numel()), with_kwargs=True
    )
    results = run(
        "multieurlex_en", lm, uneven, num_fewshot=3, gen_kwargs={"max_gen_toks": 50, "until": ["e", "a"]}
    )
    prompts = [sample["arguments"][0][0] for sample in results["samples"]["multieurlex_en"]]
    prefix = len(tokenizer.encode(prompts[0].rpartition("<text>\n")[0] + "<text>\n"))
    ideal = prefix + sum(len(tokenizer.encode(prompt)) - prefix for prompt in prompts)
    assert ideal * 0.98 <= sum(fed) <= ideal * 1.02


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

    def scarce(cache, last_tokens, new_rows):
        if len(last_tokens) > 2:
            raise torch.OutOfMemoryError
        return step(cache, last_tokens, new_rows)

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
    decoded, decode = [], decoding.with_shared_prefix

    def counting(*arguments):
        for row in decode(*arguments):
            if len(decoded) == fail_after:
                raise KeyboardInterrupt
            decoded.append(row)
            yield row

    monkeypatch.setattr(decoding, "with_shared_prefix", counting)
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


@pytest.mark.parametrize("begun", [False, True])
def test_narrowing_the_grammar_chooses_what_the_whole_grammar_would(begun, tokenizer, monkeypatch):
    names = tuple({prose(5 + n % 30, n) for n in range(400)} | {"quota", "quota 2", "Zoll", "ώρα"})
    request = SimpleNamespace(constraint=Constraint(names, 18, numbered=True, begun=begun))
    options = {"grammar_tokenizer": llguidance.hf.from_tokenizer(tokenizer, slices=[])}

    def reply(seed):
        # The same logits at every step keep asking for the same name.
        logits = np.random.default_rng(seed).random(len(tokenizer))
        row = ConstrainedRow(request, np.zeros(1), 2000, [], [tokenizer.eos_token_id], tokenizer, **options)
        while not row.done:
            row.advance(0, lambda: logits)
        return row.tokens, row.reply.text

    narrowed = list(map(reply, range(8)))
    assert all(
        len({line.partition(". ")[2] or line for line in text.splitlines()}) == 18 for _, text in narrowed
    )
    monkeypatch.setattr("lm_eval_legal.models.hf.rows._FEW_NAMES", len(names))
    assert narrowed == list(map(reply, range(8)))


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
