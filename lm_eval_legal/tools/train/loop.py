"""The `Trainer` run that the neural methods share: seeded, resumable, and keeping the best mRP on `dev`."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from transformers import Trainer, TrainingArguments

from lm_eval_legal.tools.train.data import Options

_MOST_STEPS_BETWEEN_CHECKPOINTS = 1000


def fit(
    kind: type[Trainer], options: Options, checkpoints: Path, examples: Sequence[Any], **parts: Any
) -> Trainer:
    assert options.batch_size
    steps_per_epoch = ceil(len(examples) / (options.batch_size * PartialState().num_processes))
    steps = min(steps_per_epoch, _MOST_STEPS_BETWEEN_CHECKPOINTS)
    arguments = TrainingArguments(
        output_dir=str(checkpoints),
        num_train_epochs=options.epochs,
        learning_rate=options.learning_rate,
        weight_decay=0.01,
        per_device_train_batch_size=options.batch_size,
        per_device_eval_batch_size=options.batch_size,
        eval_strategy="steps",
        eval_steps=steps,
        save_steps=steps,
        logging_steps=steps,
        save_total_limit=2,
        load_best_model_at_end=True,
        metric_for_best_model="mrp",
        greater_is_better=True,
        seed=options.seed,
        bf16=torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False),
        use_cpu=not torch.accelerator.is_available(),
        dataloader_pin_memory=torch.cuda.is_available(),
        remove_unused_columns=False,
        label_names=["labels"],
        report_to="none",
    )
    trainer = kind(args=arguments, train_dataset=examples, **parts)
    trainer.train(resume_from_checkpoint=_last_whole(checkpoints))
    return trainer


def _last_whole(checkpoints: Path) -> str | None:
    """Finds the last whole checkpoint. The state file is written last, so a killed one has none, or half."""
    states = (
        path
        for path in checkpoints.glob("checkpoint-*/trainer_state.json")
        if path.read_bytes().endswith(b"}\n")
    )
    last = max(states, key=lambda path: int(path.parent.name.rpartition("-")[2]), default=None)
    return str(last.parent) if last else None
