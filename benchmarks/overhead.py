"""Measures the pack's own time and memory, with generation stubbed out."""

import os
import sys
import tarfile
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from corpus import enlarge, loaded_tasks
from measuring import in_new_process, run_verb

from lm_eval_legal.multieurlex.labels import LANGUAGES

# Sample laws are a little shorter than the corpus's, so it takes this many to make its 1.5 GB.
_REAL_TEST_SPLIT = 6000


def own_work(options: Namespace, data_dir: Path) -> None:
    """Load, cut, fit, parse and score, through the harness, against tokenising the same prompts once."""
    from lm_eval import evaluate
    from lm_eval.models.huggingface import HFLM

    lm = HFLM(options.model, device="cpu")
    language = options.language
    print("| Task | Documents | Own work s | Tokenising s | Ratio |")
    for name in (f"multieurlex_{language}", f"multieurlex_l1_{language}", f"mlb_{options.cell}", "mlb_ne_pl"):
        lm.config.max_position_embeddings = options.window * (4 if name == "mlb_ne_pl" else 1)
        loaded_tasks(name, data_dir)  # Fills the cache.
        start = time.perf_counter()
        loaded = loaded_tasks(name, data_dir)
        task = loaded["tasks"][name]
        lm.generate_until = lambda requests, task=task: [
            task.doc_to_target(request.doc) for request in requests
        ]
        evaluate(lm, loaded, log_samples=False, apply_chat_template=True)
        own = time.perf_counter() - start
        start = time.perf_counter()
        for request in task.instances:
            lm.tokenizer.backend_tokenizer.encode(request.args[0])
        once = time.perf_counter() - start
        print(f"| {name} | {len(task.instances)} | {own:.1f} | {once:.1f} | {own / once:.2f} |", flush=True)


def memory(options: Namespace, data_dir: Path) -> None:
    seconds, peak = in_new_process(_all_languages, options, data_dir)
    print(f"multieurlex on legal-{options.backend}, 23 × {options.documents}: {seconds:.0f} s, {peak:.2f} GB")


def preparation(options: Namespace, scratch: Path) -> None:
    folder = (
        enlarge(options.data_dir, scratch / "archive", _REAL_TEST_SPLIT, LANGUAGES, longest=200_000)
        / "multieurlex"
    )
    size = (folder / "test.jsonl").stat().st_size / 1e9
    with tarfile.open(folder / "multi_eurlex.tar.gz", "w:gz", compresslevel=1) as archive:
        for path in list(folder.glob("*.jsonl")):
            archive.add(path, path.name)
            path.unlink()
    for step, tasks in (("preparing", "multieurlex"), ("loading", "multieurlex_el")):
        seconds, peak = in_new_process(run_verb, "fetch", tasks, "--data-dir", folder.parent)
        print(f"{step} {tasks}, test split of {size:.2f} GB: {seconds:.1f} s, {peak:.2f} GB", flush=True)


def _all_languages(options: Namespace, data_dir: Path) -> float:
    from lm_eval.__main__ import cli_evaluate

    reply = "".join(f"{rank}. a label of common length\n" for rank in range(1, 8))

    def hf_rows(lm: Any, rows: Any, *_: Any) -> Iterator[Any]:
        tokens = lm.tok_encode(reply)
        for row in rows:
            row.tokens = tokens
            yield row

    def vllm_outputs(engine: Any, submissions: Any) -> list[Any]:
        completion = SimpleNamespace(text=reply, finish_reason="stop")
        return [SimpleNamespace(request_id=name, outputs=[completion]) for name in submissions]

    # Level 3 in Greek is past a small model's window, and nothing is generated anyway.
    os.environ["VLLM_ALLOW_LONG_MAX_MODEL_LEN"] = "1"
    if options.backend == "hf":
        stub, extra = patch("lm_eval_legal.models.hf.LegalHFLM._decode", hf_rows), ""
    else:
        stub, extra = (
            patch("lm_eval_legal.models.vllm.engines.Engine.advance", vllm_outputs),
            ",enforce_eager=True",
        )
    sys.argv = [
        *(
            "lm_eval",
            "--model",
            f"legal-{options.backend}",
            "--tasks",
            "multieurlex",
            "--apply_chat_template",
        ),
        *("--model_args", f"pretrained={options.model},max_length=32768{extra}"),
        *("--device", "cpu", "--metadata", f"legal_data_dir={data_dir}"),
        *("--log_samples", "--output_path", str(data_dir / "results")),
    ]
    start = time.perf_counter()
    with stub, patch("lm_eval_legal.harness.model_view._check_given"), patch("builtins.print"):
        cli_evaluate()
    return time.perf_counter() - start
