"""Each kind of task on each back end, with a model so small that all the rest shows."""

import json
import shutil
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import torch
from corpus import enlarge, loaded_tasks
from generation import as_stock
from lm_eval import evaluate
from lm_eval.api.registry import get_model
from measuring import run_verb
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer, LlamaConfig

from lm_eval_legal.multieurlex.labels import label_names

_WINDOW = 32768
_SHAPE = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 1}
_LANGUAGE, _CELLS = "fi", ("jfc_ua", "ne_cz")
_RANKING, _CLASSES, _NORMS = f"multieurlex_{_LANGUAGE}", *(f"mlb_{cell}" for cell in _CELLS)
_FREE_REPLY_TOKENS = 16

# A row's name, its model, its decoding and the tasks that it can run.
Row = tuple[str, Any, str, tuple[str, ...]]


def compare(options: Namespace, scratch: Path) -> None:
    folders = [
        enlarge(options.data_dir, scratch / str(size), size, [_LANGUAGE], _CELLS) for size in options.sizes
    ]
    model = _save_tiny(AutoModelForCausalLM, options.model, scratch / "model")
    rows = _vllm_rows(model) if options.backend == "vllm" else _other_rows(model, folders[-1], scratch)
    print(f"Seconds for {' and '.join(map(str, options.sizes))} documents")
    print(f"| Back end | {_RANKING} | {_CLASSES}, 3-shot | {_NORMS} |")
    for name, lm, decoding, tasks in rows:
        _time(lm, tasks[0], folders[0], decoding)  # Warms up.
        cells = [
            ", ".join(f"{_time(lm, task, folder, decoding):.1f}" for folder in folders) for task in tasks
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def _time(lm: Any, name: str, data_dir: Path, decoding: str) -> float:
    if reset := getattr(getattr(lm, "model", None), "reset_prefix_cache", None):
        reset()
    start = time.perf_counter()
    loaded = loaded_tasks(name, data_dir, legal_decoding=decoding)
    task = loaded["tasks"][name]
    task.set_config("num_fewshot", 3 * (name == _CLASSES))
    if decoding == "free":
        task.set_config("generation_kwargs", {"max_gen_toks": _FREE_REPLY_TOKENS}, update=True)
    evaluate(lm, loaded)
    return time.perf_counter() - start


def _generating_rows(name: str, lm: Any) -> Iterator[Row]:
    yield name, as_stock(lm), "free", (_RANKING, _CLASSES, _NORMS)
    yield f"legal-{name}", lm, "free", (_RANKING, _CLASSES, _NORMS)
    yield f"legal-{name}, constrained", lm, "constrained", (_RANKING, _CLASSES)


def _vllm_rows(model: str) -> Iterator[Row]:
    lm = get_model("legal-vllm")(model, dtype="float32", enforce_eager=not torch.cuda.is_available())
    return _generating_rows("vllm", lm)


def _other_rows(model: str, data_dir: Path, scratch: Path) -> Iterator[Row]:
    yield from _generating_rows("hf", get_model("legal-hf")(model, device="cpu"))

    with ThreadingHTTPServer(("127.0.0.1", 0), _InstantAnswers) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        lm = get_model("local-completions")(
            model=model,
            base_url=address,
            tokenizer_backend="huggingface",
            max_length=_WINDOW,
            num_concurrent=4,
        )
        yield "local-completions", lm, "free", (_RANKING, _CLASSES, _NORMS)
        server.shutdown()

    shutil.copy(data_dir / "multieurlex/test.jsonl", data_dir / "multieurlex/train.jsonl")
    run_verb(
        "train",
        "--method",
        "tfidf",
        "--languages",
        _LANGUAGE,
        "--data-dir",
        data_dir,
        "--out",
        scratch / "tfidf",
    )
    labels = dict(enumerate(label_names("level_3", _LANGUAGE, data_dir)))
    _save_tiny(AutoModelForSequenceClassification, model, scratch / "neural", id2label=labels)
    for kind in ("tfidf", "neural"):
        yield (
            f"legal-classifier, {kind}",
            get_model("legal-classifier")(scratch / kind, max_length=512),
            "free",
            (_RANKING,),
        )


def _save_tiny(kind: Any, tokenizer_name: str, folder: Path, **settings: Any) -> str:
    tokenizer = AutoTokenizer.from_pretrained(tokenizer_name, model_max_length=_WINDOW)
    tokens = {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
    torch.manual_seed(0)
    kind.from_config(
        LlamaConfig(max_position_embeddings=_WINDOW, **_SHAPE, **tokens, **settings)
    ).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


class _InstantAnswers(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"index": 0, "text": "none"}]}).encode())

    def log_message(self, *arguments: Any) -> None:
        pass
