"""Small models learn a generated corpus, and are evaluated through the harness like any other."""

import json
import os
import random
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest
import torch
from faults import killed, on_a_full_disk
from lm_eval.models.huggingface import HFLM
from safetensors.torch import load_file
from support import Scripted, command, law, run, save, scores, verb, write_cell, write_jsonl, write_labels
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, PreTrainedTokenizerFast, Trainer

from lm_eval_legal.io.writing import locked
from lm_eval_legal.messages import LegalError
from lm_eval_legal.tools.train import attention
from lm_eval_legal.tools.train.classifier import LegalClassifier
from lm_eval_legal.tools.train.encoder_model import EncoderClassifier, EntityFinder

TOPICS = dict(enumerate(["trade", "law", "energy", "fish", "health", "tax", "rail", "wine", "space"]))
TOPICS = {str(number): name for number, name in TOPICS.items()}
FILLER = ["the", "council", "shall", "adopt", "annex", "measures"]
TASK = "multieurlex_l1_en"


def generated_law(name, topics):
    generator = random.Random(name)
    gold = generator.sample(topics, generator.randint(1, 2))
    words = [*(TOPICS[topic] for topic in gold * 2), *generator.choices(FILLER, k=4)]
    generator.shuffle(words)
    record = law(name, gold, " ".join(words))
    record["text"]["fi"] = "tuntematon kieli"
    return record


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """`space` is never in the training split, and `wine` is rare there."""
    folder = tmp_path_factory.mktemp("corpus")
    write_labels(folder, TOPICS)
    ids = list(TOPICS)
    write_jsonl(
        folder / "multieurlex/train.jsonl",
        [generated_law(f"a{n}", ids[: 8 if n < 100 else 7]) for n in range(400)],
    )
    write_jsonl(folder / "multieurlex/dev.jsonl", [generated_law(f"b{n}", ids[:8]) for n in range(20)])
    write_jsonl(folder / "multieurlex/test.jsonl", [generated_law(f"c{n}", ids) for n in range(40)])
    return write_cell(folder, "ctc_pl", ["common"])


def small_model(folder, architecture):
    """Its tokenizer knows the corpus's words and nothing else, so that it learns in seconds."""
    pieces = [*TOPICS.values(), *FILLER, "1", "2", "3", ".", "\n", " "]
    vocabulary = {piece: number for number, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", *pieces])}
    backend = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(r"\w+|\W"), "isolated")
    backend.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    backend.decoder = decoders.Fuse()
    tokens = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=backend, **tokens).save_pretrained(folder)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    shape |= {"vocab_size": len(vocabulary), "pad_token_id": 1, "eos_token_id": 2, "initializer_range": 0.1}
    shape |= {
        "luke": {"entity_vocab_size": 4, "entity_emb_size": 8},
        "llama": {"initializer_range": 0.2},
    }.get(architecture, {})
    torch.manual_seed(0)
    kind = AutoModelForCausalLM if architecture == "llama" else AutoModel
    kind.from_config(AutoConfig.for_model(architecture, **shape)).save_pretrained(folder)
    return folder


def train(method, corpus, out, *options):
    verb("train", "--method", method, "--level", 1, "--data-dir", corpus, "--out", out, *options)
    return str(out)


def mrp(lm, corpus):
    return scores(run(TASK, lm, corpus), TASK)["mrp"]


@pytest.fixture
def prior(corpus, tmp_path):
    return LegalClassifier(train("prior", corpus, tmp_path / "prior"))


@pytest.fixture
def tfidf(corpus, tmp_path):
    return LegalClassifier(train("tfidf", corpus, tmp_path / "tfidf"))


QUICK = ("--epochs", 5, "--learning-rate", 0.005)


@pytest.mark.parametrize(
    ("method", "architecture", "options"),
    [
        ("encoder", "roberta", ()),
        ("encoder", "xlm-roberta", ("--freeze-blocks", 1)),
        ("encoder", "roberta", ("--adapters",)),
        ("luke", "luke", ()),
    ],
)
def test_encoders_learn(method, architecture, options, corpus, prior, tmp_path):
    base = small_model(tmp_path / "base", architecture)
    out = train(method, corpus, tmp_path / "out", "--model", base, *QUICK, *options)
    assert mrp(LegalClassifier(out), corpus) > mrp(prior, corpus) + 0.4
    assert {path.suffix for path in Path(out).iterdir()} == {".json", ".safetensors"}
    before, after = (load_file(f"{folder}/model.safetensors") for folder in (base, out))
    changed = {
        name for name in before for new in after if new.endswith(name) and not before[name].equal(after[new])
    }
    assert any("layer.1." in name for name in changed)
    assert any("layer.0." in name for name in changed) == ("--freeze-blocks" not in options)
    assert any("word_embeddings" in name for name in changed) == (not options)
    assert all(
        not any(curve.differences) for curve in attention.compare(Path(out), Path(out), "en", 9, corpus)
    )
    if method == "luke":
        luke = EncoderClassifier.load(out, None, None, "cpu")
        inputs = luke.inputs(["the trade and the wine"])
        assert inputs["entity_position_ids"][0, :3, 0].tolist() == [3, 9, -1]
        without = inputs | {"entity_attention_mask": torch.zeros_like(inputs["entity_attention_mask"])}
        assert (luke.model(**inputs).logits - luke.model(**without).logits).abs().max() > 0.01


def test_lora_learns_and_runs_on_stock_hf(corpus, prior, tmp_path):
    base = small_model(tmp_path / "base", "llama")
    options = ("--epochs", 8, "--learning-rate", 0.004, "--batch-size", 8, "--dev-size", 6)
    out = train("lora", corpus, tmp_path / "out", "--model", base, *options)
    results = run(TASK, HFLM(str(base), peft=out, device="cpu"), corpus, gen_kwargs="max_gen_toks=16")
    assert scores(results, TASK)["mrp"] > mrp(prior, corpus) + 0.25
    assert results["configs"][TASK]["metadata"]["legal_run"]["training"]["languages"] == ["en"]
    with pytest.raises(LegalError, match="is a LoRA adapter"):
        LegalClassifier(out)


@pytest.fixture(scope="module")
def uninterrupted(corpus, tmp_path_factory):
    """The options of a run of 75 steps with a checkpoint every 25, and its model."""
    folder = tmp_path_factory.mktemp("whole")
    options = ("--model", small_model(folder / "base", "roberta"), "--epochs", 3, "--learning-rate", 0.005)
    return options, train("encoder", corpus, folder / "out", *options)


@pytest.mark.parametrize(
    ("target", "call", "steps_left"),
    [
        ("transformers:Trainer.training_step", 60, 25),
        ("transformers:Trainer._save_rng_state", 2, 50),
        ("lm_eval_legal.protocol.classifiers:TrainingNote.write", 1, 0),
        ("a full disk", None, 75),
    ],
)
def test_a_stopped_run_goes_on_and_ends_the_same(
    target, call, steps_left, uninterrupted, corpus, tmp_path, monkeypatch
):
    (options, whole), out = uninterrupted, tmp_path / "out"
    verb(
        "train",
        "--method",
        "prior",
        "--level",
        1,
        "--data-dir",
        corpus,
        "--out",
        tmp_path / "fills the cache",
    )
    arguments = ("train", "--method", "encoder", "--level", 1, "--data-dir", corpus, "--out", out, *options)
    if call:
        killed(target, call, *arguments)
    else:
        assert "File too large" in on_a_full_disk(*arguments, room=20_000)
    with pytest.raises(LegalError, match="has not finished"):
        LegalClassifier(out)
    with pytest.raises(LegalError, match="other than this training run"):
        verb(*arguments, "--seed", 1)
    steps, step = [], Trainer.training_step
    monkeypatch.setattr(
        Trainer, "training_step", lambda *given, **named: steps.append(1) or step(*given, **named)
    )
    (partial := out / ".tmpAb12Cd").touch()  # As safetensors leaves it.
    verb(*arguments)
    assert len(steps) == steps_left and not partial.exists()
    np.testing.assert_allclose(
        *(EncoderClassifier.load(str(one), None, None, "cpu").scores(["trade"]) for one in (whole, out)),
        atol=1e-4,
    )


def test_tfidf_reads_the_bare_document_and_the_cache_keeps_models_apart(corpus, prior, tfidf, tmp_path):
    options = {"use_cache": str(tmp_path / "replies"), "num_fewshot": 2, "apply_chat_template": True}
    poor, good = (run(TASK, lm, corpus, **options) for lm in (prior, tfidf))
    assert scores(good, TASK)["mrp"] > 0.8 > 0.3 > scores(poor, TASK)["mrp"]
    assert all(sample["arguments"][0][0] == sample["doc"]["text"] for sample in good["samples"][TASK])
    assert (scores(good, TASK)["invalid"], scores(good, TASK)["unparsed"]) == (0, 0)


def test_other_levels_and_tasks_are_refused(corpus, tfidf):
    with pytest.raises(LegalError, match="labels of level_3, but the classifier has 9 of level_1"):
        run("multieurlex_en", tfidf, corpus)
    with pytest.raises(LegalError, match="cannot answer mlb_ctc_pl"):
        run(f"{TASK},mlb_ctc_pl", tfidf, corpus)


def test_any_sequence_classifier_with_eurovoc_ids_but_no_pickle(corpus, tmp_path):
    base = small_model(tmp_path / "base", "roberta")
    out = Path(train("encoder", corpus, tmp_path / "out", "--model", base, "--epochs", 1))
    expected = mrp(LegalClassifier(out), corpus)
    (out / "legal_training.json").unlink()
    assert mrp(LegalClassifier(out), corpus) == expected
    assert scores(run(TASK, LegalClassifier(out, max_length=8), corpus), TASK)["cut"] == 1
    with pytest.raises(LegalError, match="no trained classifier"):
        LegalClassifier(base)
    other = shutil.copytree(out, tmp_path / "other")
    config = json.loads((other / "config.json").read_text())
    (other / "config.json").write_text(json.dumps(config | {"id2label": {n: f"LABEL_{n}" for n in range(9)}}))
    with pytest.raises(LegalError, match="must be EuroVoc ids"):
        run(TASK, LegalClassifier(other), corpus)
    torch.save(load_file(out / "model.safetensors"), out / "pytorch_model.bin")
    (out / "model.safetensors").unlink()
    with pytest.raises(LegalError, match="pickled ones are never read"):
        LegalClassifier(out)


def test_the_report_has_label_bands_for_all_models_and_the_transfer_table(corpus, tfidf, tmp_path):
    tasks, results = f"{TASK},multieurlex_l1_fi", tmp_path / "results"

    def analyses(*options):
        verb("report", results, "--json", tmp_path / "r.json", *options)
        return json.loads((tmp_path / "r.json").read_text())["analyses"]

    save(run(tasks, Scripted("1. space"), corpus), results, "llm")
    assert "Seen and unseen labels" not in analyses()
    (alone,) = analyses("--data-dir", corpus)["Seen and unseen labels"]
    assert [alone[name] for name in ("frequent R@5", "rare R@5", "zero-shot R@5", "zero-shot P@5")] == [
        "0.0",
        "0.0",
        "100.0",
        "20.0",
    ]
    save(run(tasks, tfidf, corpus), results, "tfidf")
    tables = analyses()
    trained, llm = tables["Seen and unseen labels"]
    assert llm == alone and trained["zero-shot R@5"] == "0.0" and float(trained["rare R@5"]) >= 50
    (transfer,) = tables["Cross-lingual transfer on multieurlex_l1 (40 documents of test)"]
    assert transfer["Trained on"] == "en" and float(transfer["en"]) > 80 > 40 > float(transfer["The others"])


def test_entity_mentions():
    text = "Council Regulation (EC) No 1234/2007 and Directive 2006/112/EC bind France. The Commission asks France."
    spans = EntityFinder(["France", "regulation"]).spans(text)
    assert [text[start:end] for start, end in spans] == [
        "Council",
        "Regulation (EC) No 1234/2007",
        "Directive 2006/112/EC",
        "France",
        "Commission",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--method", "svm"), "Use prior, tfidf"),
        (("--level", "4"), "--level cannot be"),
        (("--languages", "en,xx"), "cannot be 'xx'"),
        (("--method", "lora"), "--model"),
    ],
)
def test_bad_options(options, message, corpus, tmp_path):
    with pytest.raises(LegalError, match=message):
        train("prior", corpus, tmp_path / "out", *options)


def test_tfidf_is_the_same_in_several_processes(corpus, tfidf, tmp_path, monkeypatch):
    monkeypatch.setattr("lm_eval_legal.tools.train.linear._WORTH_PROCESSES", 0)
    parallel = Path(train("tfidf", corpus, tmp_path / "parallel"), "linear.safetensors")
    assert parallel.read_bytes() == Path(tfidf.pretrained, "linear.safetensors").read_bytes()


def test_a_mistyped_model_does_not_block_the_folder(corpus, tmp_path):
    with pytest.raises(LegalError, match="Training stopped"):
        train("encoder", corpus, tmp_path / "out", "--model", tmp_path / "no" / "such" / "model")
    assert LegalClassifier(train("prior", corpus, tmp_path / "out")).classifier.level == "level_1"


def test_a_second_training_into_one_folder_is_refused(corpus, tmp_path):
    with locked(tmp_path / ".lock"):
        result = command("train", "--method", "prior", "--level", 1, "--data-dir", corpus, "--out", tmp_path)
        assert [path.name for path in tmp_path.iterdir()] == [".lock"]
    assert result.returncode == 1 and "Another process is training" in result.stderr


@pytest.mark.parametrize(("umask", "mode"), [(0o002, 0o664), (0o077, 0o600)])
def test_a_model_follows_the_umask(umask, mode, corpus, tmp_path):
    before = os.umask(umask)
    try:
        train("tfidf", corpus, tmp_path / "out")
    finally:
        os.umask(before)
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "out").iterdir()} == {mode}


def attending_to(word, source, folder):
    """Copies an encoder, with weights under which every token of the last layer attends to one word."""
    shutil.copytree(source, folder)
    encoder = EncoderClassifier.load(source, None, None, "cpu")
    base, token = encoder.model.base_model, encoder.tokenizer.convert_tokens_to_ids(word)
    last = base.encoder.layer[-1].attention.self
    for name, parameter in base.named_parameters():
        parameter.data.fill_(float(name.endswith("LayerNorm.weight")))
    # The word points one way, "council" half as far, and the other words not at all.
    base.embeddings.word_embeddings.weight.data[token, 0] = 1
    base.embeddings.word_embeddings.weight.data[encoder.tokenizer.convert_tokens_to_ids("council"), :4] = 1
    last.key.weight.data[:, 0] = last.query.bias.data[:] = 1
    encoder.model.save_pretrained(folder)
    return folder


def test_attention_finds_a_planted_difference(corpus, tmp_path):
    base = small_model(tmp_path / "base", "roberta")
    out = train("encoder", corpus, tmp_path / "out", "--model", base, "--epochs", 1)
    one, other = (attending_to(word, out, tmp_path / word) for word in ("trade", "space"))
    write_labels(tmp_path, TOPICS)
    laws = [
        law("frequent", ["0"], "the the the the trade trade trade council council space"),
        law("zero-shot", ["8"], "space space space council council trade"),
        law("rare", ["7"], "wine wine trade"),
    ]
    write_jsonl(tmp_path / "multieurlex/test.jsonl", laws)
    # One model ranks a label's terms 1, 2, 3, and the other 3, 2, 1.
    expected = np.array([2 / 3, 1 / 3, 0, 0, 0, 0, 0])
    frequent, zero_shot = attention.compare(one, other, "en", None, tmp_path)
    assert (frequent.labels, zero_shot.labels) == (1, 1)
    assert frequent.differences == pytest.approx(expected) and zero_shot.differences == pytest.approx(
        -expected
    )
    verb("attention", one, other, "--data-dir", tmp_path, "--chart", tmp_path / "chart.svg")
    assert "1 zero-shot labels" in (tmp_path / "chart.svg").read_text()
    with pytest.raises(LegalError, match="is no encoder"):
        attention.compare(one, base, "en", None, tmp_path)
