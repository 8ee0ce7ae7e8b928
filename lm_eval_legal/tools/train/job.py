"""Runs a method into a folder. Run again after an interruption, it goes on from the last checkpoint."""

import importlib
import json
import os
import re
import shlex
import shutil
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from types import ModuleType

from lm_eval_legal import catalog
from lm_eval_legal.io.reading import read_json
from lm_eval_legal.io.writing import follow_umask, locked, replacing
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.classifiers import TrainingNote
from lm_eval_legal.text import digest
from lm_eval_legal.tools.train.data import Data, Options

_MODULES = {"prior": "linear", "tfidf": "linear", "encoder": "encoders", "luke": "encoders", "lora": "lora"}
# On a full disk, safetensors and torch raise errors of their own.
_WRITER_FAILED = re.compile("Error while serializing|inline_container|PytorchStreamWriter")


def train(options: Options, data_dir: Path | None, out: Path) -> TrainingNote | None:
    """Trains a model and gives its note, or None in all but the first process that accelerate starts."""
    is_first = os.environ.get("RANK", "0") == "0"
    if not is_first and _MODULES[options.method] == "linear":
        return None
    try:
        method = importlib.import_module(f"lm_eval_legal.tools.train.{_MODULES[options.method]}")
    except ModuleNotFoundError as error:
        raise LegalError(
            f"--method {options.method} needs {error.name}. Install the pack's `train` extra."
        ) from None
    # Waiting is no option, since the other processes of the same launch would time out.
    refusal = f"Another process is training into {out}. Wait until it ends, or choose another --out."
    with locked(out / ".lock", refusal) if is_first else nullcontext():
        return _train_into(out, method, Data(options, data_dir), is_first)


def _train_into(out: Path, method: ModuleType, data: Data, is_first: bool) -> TrainingNote | None:
    options = data.options
    job = asdict(options) | {
        "data": digest([(law.id, law.digest, law.gold) for law in (*data.train, *data.dev)])
    }
    checkpoints = out / "checkpoints"
    finished = TrainingNote.read(out)
    if finished and finished.options.items() >= job.items():
        shutil.rmtree(checkpoints, ignore_errors=True)  # It may have been killed just before that.
        return finished if is_first else None
    job_file = checkpoints / "job.json"
    # A run that failed before its first checkpoint, over a mistyped model say, leaves nothing to protect.
    is_empty = set(out.rglob("[!.]*")) <= {checkpoints, job_file}
    if not is_empty and (finished or not job_file.exists() or read_json(job_file) != job):
        raise LegalError(
            f"{out} holds something other than this training run. Choose another --out, or remove it."
        )
    if is_first:
        with replacing(job_file) as output:
            json.dump(job, output)
        for partial in out.glob(".tmp??????"):  # safetensors leaves these when it is killed.
            partial.unlink()
    try:
        dev_mrp = method.train(data, out, checkpoints)
    except Exception as error:
        if not isinstance(error, OSError) and not _WRITER_FAILED.search(str(error)):
            raise
        free = shutil.disk_usage(out).free / 1e9
        raise LegalError(
            f"Training stopped: {str(error).rstrip('.')}. The disk of {out} has {free:.1f} GB free. "
            "Mend the cause, or free some space, and run the command again."
        ) from None
    if not is_first:
        return None
    note = TrainingNote(options.level, options.languages, data.label_counts, options.method, dev_mrp, job)
    follow_umask(out.iterdir(), like=job_file)
    note.write(out)
    shutil.rmtree(checkpoints)
    return note


def command(note: TrainingNote, out: Path) -> str:
    """Gives the evaluation that goes with a trained model."""
    leaves = (leaf for leaf in catalog.resolve(["multieurlex*_en"]) if leaf["legal_level"] == note.level)
    group = next(leaves)["task"].removesuffix("_en")
    model = ["--model", "legal-classifier", "--model_args", f"pretrained={out}"]
    if note.method == "lora":
        chat = ["--apply_chat_template"] if (out / "chat_template.jinja").exists() else []
        model = ["--model", "hf", "--model_args", f"pretrained={note.options['model']},peft={out}", *chat]
    return shlex.join(["lm_eval", "--tasks", group, *model])
