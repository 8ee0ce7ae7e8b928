"""Times the commands and the Python interface, on generated input."""

import csv
import random
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from corpus import enlarge, loaded_tasks, windows
from measuring import in_new_process, run_verb

from lm_eval_legal import load, score
from lm_eval_legal.io.reading import read_jsonl
from lm_eval_legal.multieurlex.labels import LANGUAGES, label_names
from lm_eval_legal.protocol.prompts import numbered

_MODELS = 10


def report(options: Namespace, scratch: Path) -> None:
    """Times a leaderboard on one run through the harness. The other models' samples are hard links to its own."""
    in_new_process(
        _logged_run, enlarge(options.data_dir, scratch, options.documents, LANGUAGES, longest=5000)
    )
    results, submission, page = scratch / "results", scratch / "submission", scratch / "page.html"

    def timed(what: str, written: Path, *arguments: object) -> None:
        seconds, peak = in_new_process(run_verb, *arguments)
        size = written.stat().st_size / 1e6
        print(f"{what}, 23 × {options.documents}: {seconds:.1f} s, {peak:.2f} GB, {size:.1f} MB", flush=True)

    file = submission / "submission.json"
    timed("export", file, "export", results, "--out", submission, "--allow-nonstandard")
    timed("verify", file, "verify", submission, "--data-dir", scratch, "--allow-nonstandard")
    (first,) = results.iterdir()
    for number in range(1, _MODELS):
        (folder := first.with_name(f"model-{number}")).mkdir()
        for path in first.iterdir():
            if path.suffix == ".json":
                (folder / path.name).write_bytes(path.read_bytes().replace(b"model-0", folder.name.encode()))
            else:
                (folder / path.name).hardlink_to(path)
    timed(f"report --html on {_MODELS} models", page, "report", results, "--html", page)


def python(options: Namespace, scratch: Path) -> None:
    """Times `load` and `score`, with each form of prediction."""
    task = f"multieurlex_{options.language}"
    folder = enlarge(options.data_dir, scratch, options.documents, [options.language])
    load(task, folder)  # Fills the cache.
    start = time.perf_counter()
    documents = load(task, folder)
    print(f"load, {len(documents):,} laws: {time.perf_counter() - start:.2f} s")
    names = label_names("level_3", options.language, folder)
    ids = {one.id: random.sample([*one.gold, *random.sample(list(names), 18)], 18) for one in documents}
    named = {law: [names[label] for label in labels] for law, labels in ids.items()}
    replies = {law: numbered(labels) for law, labels in named.items()}
    for form, predictions in (("ids", ids), ("names", named), ("replies", replies)):
        start = time.perf_counter()
        score(task, predictions, folder)
        print(
            f"score, {len(documents):,} rankings as {form}: {time.perf_counter() - start:.2f} s", flush=True
        )


def _logged_run(data_dir: Path) -> float:
    from lm_eval import evaluate
    from lm_eval.loggers import EvaluationTracker
    from lm_eval.models.dummy import DummyLM

    def guess(request: Any) -> str:
        """Writes a whole list, mostly of random labels, which is the hardest to compress."""
        labels = [
            *request.doc["gold"],
            *random.sample(list(request.names), 18 - min(18, len(request.doc["gold"]))),
        ]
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
