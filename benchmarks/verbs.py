"""The verbs of `lm-eval-legal`, on generated input."""

import csv
import json
import random
from argparse import Namespace
from pathlib import Path
from typing import Any

from corpus import enlarge, loaded_tasks, windows, write_jsonl
from measuring import in_new_process, run_verb

from lm_eval_legal.io.reading import read_jsonl
from lm_eval_legal.multieurlex.labels import LANGUAGES, LEVELS, label_names

_MODELS = 10


def report(options: Namespace, scratch: Path) -> None:
    """One run through the harness. The other models' sample files are hard links to its own."""
    in_new_process(
        _logged_run, enlarge(options.data_dir, scratch, options.documents, LANGUAGES, longest=5000)
    )
    (first,) = (scratch / "results").iterdir()
    for number in range(1, _MODELS):
        (folder := first.with_name(f"model-{number}")).mkdir()
        for path in first.iterdir():
            if path.suffix == ".json":
                (folder / path.name).write_bytes(path.read_bytes().replace(b"model-0", folder.name.encode()))
            else:
                (folder / path.name).hardlink_to(path)
    size = sum(path.stat().st_size for path in (scratch / "results").rglob("*.jsonl")) / 1e9
    formats = [
        word
        for name in ("html", "markdown", "csv", "latex", "json")
        for word in (f"--{name}", scratch / name)
    ]
    seconds, peak = in_new_process(run_verb, "report", scratch / "results", *formats)
    print(
        f"report, {_MODELS} × 23 × {options.documents}, {size:.0f} GB of samples: {seconds:.0f} s, {peak:.2f} GB",
        flush=True,
    )


def others(options: Namespace, scratch: Path) -> None:
    """The verbs that read one model's run, or its data, at two sizes."""
    for size in (10, options.documents):
        folder = enlarge(options.data_dir, scratch / str(size), size, LANGUAGES, longest=5000)
        in_new_process(_logged_run, folder)
        for arguments in (
            ("fetch", "multieurlex", "--data-dir", folder),
            ("inspect", "multieurlex", "--data-dir", folder),
            ("report", folder / "results", "--html", folder / "page"),
            ("export", folder / "results", "--out", folder / "out", "--allow-nonstandard"),
            ("rescore", folder / "results"),
        ):
            seconds, peak = in_new_process(run_verb, *arguments)
            print(f"{arguments[0]}, 23 × {size}: {seconds:.1f} s, {peak:.2f} GB", flush=True)


def _logged_run(data_dir: Path) -> float:
    from lm_eval import evaluate
    from lm_eval.loggers import EvaluationTracker
    from lm_eval.models.dummy import DummyLM

    def guess(request: Any) -> str:
        labels = [*request.doc["gold"], *random.sample(list(request.names), 4)]
        return "".join(
            f"{n}. {request.names[label]}\n" for n, label in enumerate(random.sample(labels, len(labels)), 1)
        )

    lm = DummyLM()
    lm.generate_until = lambda requests: list(map(guess, requests))
    results = evaluate(lm, loaded_tasks("multieurlex", data_dir))
    tracker, samples = EvaluationTracker(output_path=str(data_dir / "results")), results.pop("samples")
    tracker.general_config_tracker.log_experiment_args("dummy", {"model": "model-0"}, None, None, False)
    tracker.save_results_aggregated(results)
    for task in samples:
        tracker.save_results_samples(task, samples[task])
    return 0


def build(options: Namespace, scratch: Path) -> None:
    scratch.mkdir()
    texts = windows(
        [row["text"] for _, row in read_jsonl(options.data_dir / "mlb" / options.cell / "test.jsonl")], 2500
    )
    for size in (100_000, 1_000_000):
        with (scratch / "export.csv").open("w", encoding="utf-8", newline="") as file:
            rows = (
                [n, f"{2010 + n % 15}-03-14", f"{n} {next(texts)}", f"class {n % 7}"] for n in range(size)
            )
            csv.writer(file).writerow(["id", "date", "text", "label"])
            csv.writer(file).writerows(rows)
        cell = ("--task", "ctc", "--country", "nl", "--out", scratch, "--overwrite")
        seconds, peak = in_new_process(run_verb, "build", scratch / "export.csv", *cell)
        print(f"build, {size:,} decisions of 2,500 characters: {seconds:.0f} s, {peak:.2f} GB", flush=True)


def tfidf(options: Namespace, scratch: Path) -> None:
    """Real text at its real lengths, after a title that names some of the law's labels."""
    enlarge(options.data_dir, scratch, 1, ["en"])
    names = label_names("level_3", "en", scratch)
    real = [
        law["text"]["en"]
        for path in (options.data_dir / "multieurlex").glob("*.jsonl")
        for _, law in read_jsonl(path)
    ]
    texts, weights = windows(real, 200_000), [1 / rank for rank in range(1, len(names) + 1)]

    def law(name: str) -> dict[str, Any]:
        gold = random.choices(list(names), weights, k=6)
        # Rare words, such as any real corpus has, fill the vocabulary.
        title = [*(names[label] for label in gold[:4]), *(f"w{random.randrange(200_000)}" for _ in range(20))]
        concepts = {level: gold if level == "level_3" else [] for level in LEVELS}
        return {
            "celex_id": name,
            "text": {"en": f"{' '.join(title)}\n{next(texts)}"},
            "eurovoc_concepts": concepts,
        }

    random.seed(0)
    for split, size in (("train", 55_000), ("dev", 5000)):
        write_jsonl(scratch / "multieurlex" / f"{split}.jsonl", (law(f"{split}{n}") for n in range(size)))
    for method in ("tfidf", "prior"):
        out = scratch / method
        seconds, peak = in_new_process(
            run_verb, "train", "--method", method, "--data-dir", scratch, "--out", out
        )
        mrp = json.loads((out / "legal_training.json").read_text())["dev_mrp"]
        print(
            f"train {method}, 55,000 laws, 567 labels: {seconds:.0f} s, {peak:.2f} GB, dev mRP {mrp:.1%}",
            flush=True,
        )
