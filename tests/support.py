"""Made-up data, scripted models and a shortcut through the real harness."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from lm_eval import simple_evaluate
from lm_eval.api.model import LM
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager
from typer.testing import CliRunner

from lm_eval_legal import task_folder
from lm_eval_legal.cli import app
from lm_eval_legal.multieurlex.labels import LANGUAGES
from lm_eval_legal.protocol.prompts import numbered

ROOT = Path(__file__).parents[1]
REAL_DATA = ROOT.parent / "shared" / "data"
needs_real_data = pytest.mark.skipif(
    not REAL_DATA.is_dir(), reason="real documents are not part of the project"
)
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"

NAMES = {
    "100156": "agriculture, forestry and fisheries",
    "100147": "trade",
    "100145": "law",
    "100144": "EUROPEAN UNION",
    "100161": "geography",
    "100159": "energy",
    "100155": "environment",
    "100154": "transport",
    "7": "trade policy",
    "8": "opinion (EU)",
    "9": "opinion",
    "2460": "aid policy",
}
TRANSLATED = {
    ("100155", "el"): "περιβαλλον",
    ("100147", "el"): "εμποριο",
    ("2460", "fr"): " politique d&#39;aide",
}
LEVELS = ("level_1", "level_2", "level_3", "all_levels")
WORDS = [
    "the",
    "council",
    "shall",
    "adopt",
    "measures",
    "żądanie",
    "οδηγία",
    "рішення",
    "annex",
    "12,5",
    "quota",
]


def prose(chars, seed=0):
    generator = random.Random(seed)
    return " ".join(generator.choices(WORDS, k=chars // 3 + 1))[:chars].strip()


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def law(celex_id, gold, text="Some law.", languages=LANGUAGES):
    texts = {language: text if language in languages else None for language in LANGUAGES}
    return {"celex_id": celex_id, "text": texts, "eurovoc_concepts": dict.fromkeys(LEVELS, list(gold))}


def write_labels(folder, names=NAMES, translated=TRANSLATED):
    (folder / "eurovoc").mkdir(parents=True, exist_ok=True)
    concepts = dict.fromkeys(("level_1", "level_2", "level_3", "original"), list(names))
    descriptors = {concept: {"en": name} for concept, name in names.items()}
    for (concept, language), name in translated.items():
        descriptors.get(concept, {})[language] = name
    (folder / "eurovoc/eurovoc_concepts.json").write_text(json.dumps(concepts))
    (folder / "eurovoc/eurovoc_descriptors.json").write_text(json.dumps(descriptors))


def write_laws(folder, test=None, chars=300, count=6):
    def laws(split, size):
        golds = (random.Random(f"{split}{n}").sample(sorted(NAMES), 1 + n % 7) for n in range(size))
        return [
            law(f"{split}{n}", gold, f"{split.upper()}{n} {prose(chars, n)}") for n, gold in enumerate(golds)
        ]

    write_labels(folder)
    write_jsonl(folder / "multieurlex/test.jsonl", test or laws("test", count))
    write_jsonl(folder / "multieurlex/dev.jsonl", laws("dev", 5))
    return folder


def decisions(labels, prefix="test", chars=300):
    """An example for norms cites its gold, as it must."""

    def cited(label):
        return "".join(f"{norm}\n" for norm in label) if prefix == "pool" and isinstance(label, list) else ""

    return [
        {
            "id": f"{prefix}{n}",
            "text": f"{prefix.upper()}{n} {cited(label)}{prose(chars, n)} END{n}",
            "label": label,
        }
        for n, label in enumerate(labels)
    ]


def write_cell(folder, cell, labels, pool=None, chars=300):
    write_jsonl(folder / "mlb" / cell / "test.jsonl", decisions(labels, chars=chars))
    pool = [*labels, *labels, *labels][:4] if pool is None else pool
    if pool:
        write_jsonl(folder / "mlb" / cell / "pool.jsonl", decisions(pool, "pool", chars))
    return folder


class Scripted(LM):
    """Replies with a fixed string, or with a function of the request."""

    tokenizer_name = ""

    def __init__(self, reply=""):
        super().__init__()
        self.reply, self.requests = reply, []

    def generate_until(self, requests):
        self.requests += requests
        return [self.reply(request) if callable(self.reply) else self.reply for request in requests]

    def loglikelihood(self, requests):
        raise AssertionError("this model only generates")

    loglikelihood_rolling = loglikelihood

    @property
    def prompts(self):
        return [request.args[0] for request in self.requests]


class Weighing(Scripted):
    """Gives a function of each request as its log-likelihood. By default, a shorter text is likelier."""

    def __init__(self, value=lambda request: -len(request.args[1])):
        super().__init__()
        self.value = value

    def loglikelihood(self, requests):
        self.requests += requests
        return [(self.value(request), False) for request in requests]


def manager(data_dir=None, **settings):
    """Without the harness's own tasks, which take seconds to index."""
    metadata = {f"legal_{key}": value for key, value in settings.items()}
    if data_dir:
        metadata["legal_data_dir"] = str(data_dir)
    return TaskManager(include_defaults=False, include_path=task_folder(), metadata=metadata)


def run(tasks, model, data_dir=None, settings=None, **options):
    return simple_evaluate(
        model=model,
        tasks=tasks.split(",") if isinstance(tasks, str) else tasks,
        task_manager=manager(data_dir, **(settings or {})),
        **{"bootstrap_iters": 0, **options},
    )


def load(name, data_dir=None, **settings):
    return manager(data_dir, **settings).load([name])["tasks"][name]


def messages_of(name, data_dir, shots=0):
    """The chat for a task's first document."""
    chats = []
    lm = Scripted()
    lm.apply_chat_template = lambda messages, **_: chats.append(messages) or ""
    run(name, lm, data_dir, apply_chat_template=True, num_fewshot=shots, limit=1)
    return chats[-1]


def scores(results, task):
    return {key.removesuffix(",none"): value for key, value in results["results"][task].items()}


def signature(results, task):
    return results["configs"][task]["metadata"]["legal_signature"]


def replies(results):
    return {
        task: [sample["resps"][0][0] for sample in samples] for task, samples in results["samples"].items()
    }


def command(*arguments, program="lm-eval-legal", env=None, **options):
    return subprocess.run(
        [Path(sys.executable).with_name(program), *map(str, arguments)],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        **options,
    )


def verb(*arguments):
    """What `lm-eval-legal` prints, run in this process."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def save(results, folder, model, with_samples=True, **config):
    """Writes a run as the command line does."""
    tracker = EvaluationTracker(output_path=str(folder))
    model_args = {"pretrained": model} | config.pop("model_args", {})
    tracker.general_config_tracker.log_experiment_args("hf", model_args, None, None, False)
    samples = results.pop("samples")
    results["config"] |= {"model": "hf", "model_args": model_args, **config}
    for task in results["configs"].values():
        task["metadata"] = model_args | task["metadata"]
    tracker.save_results_aggregated(results, samples)
    for task in samples if with_samples else ():
        tracker.save_results_samples(task, samples[task])
    return next(folder.rglob(f"results_{tracker.date_id}.json"))


SECRETS = {
    "api_key": "SECRET",
    "header": {"Authorization": "SECRET"},
    "base_url": "https://me:SECRET@host/v1",
}
REPLIES = ["supreme", "1. trade\n2. law", "art. 5 k.c.", "<think>common", "Sąd powszechny"]


def varied():
    return Scripted(lambda request: REPLIES[request.doc_id % len(REPLIES)])


THREE_LANGUAGES = "multieurlex_en,multieurlex_fr,multieurlex_de"
HOSTILE = '=HYPERLINK("x") <script>document.title="hacked"</script> \\input{/etc/passwd} $x$ | [a](b) \x1b[2J [bold]'


def right_on(chosen):
    def reply(request):
        gold = request.doc["gold"]
        if not chosen(request.doc_id):
            return "?"
        return numbered([request.names[concept] for concept in gold]) if gold[0] in NAMES else gold[0]

    return Scripted(reply)


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def docs(results, key):
    return [sample["doc"].get(key) for samples in results["samples"].values() for sample in samples]


def assert_same_likelihoods(actual, expected):
    assert replies(actual) == replies(expected)
    assert docs(actual, "bpb") == pytest.approx(docs(expected, "bpb"), rel=1e-3)
    for ours, theirs in zip(
        docs(actual, "log_probabilities"), docs(expected, "log_probabilities"), strict=True
    ):
        assert (ours or []) == pytest.approx(theirs or [], rel=1e-3)
    assert all(signature(actual, task) == signature(expected, task) for task in expected["samples"])
