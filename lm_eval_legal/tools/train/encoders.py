"""`encoder` and `luke`: a pretrained encoder with a sigmoid per label."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer, Trainer, set_seed

from lm_eval_legal.messages import LegalError
from lm_eval_legal.multieurlex.labels import label_names
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.tools.train import loop
from lm_eval_legal.tools.train.data import Data
from lm_eval_legal.tools.train.encoder_model import TERMS_FILE, EncoderClassifier
from lm_eval_legal.tools.train.linear import RANKS


def train(data: Data, out: Path, checkpoints: Path) -> float:
    """Gives the mRP on `dev`."""
    options = data.options
    set_seed(options.seed)
    model = _new_model(data)
    terms = None
    if options.method == "luke":
        names = (
            label_names("all_levels", language, data.data_dir).values() for language in options.languages
        )
        terms = sorted({name for in_language in names for name in in_language})
    classifier = EncoderClassifier(
        model, AutoTokenizer.from_pretrained(options.model), options.max_length, terms
    )
    if options.freeze_blocks:
        _freeze(model, options.freeze_blocks)
    if options.adapters:
        model = get_peft_model(
            model, LoraConfig(task_type="SEQ_CLS", r=16, lora_alpha=32, target_modules="all-linear")
        )

    def batch(laws: Sequence[Document]) -> dict[str, torch.Tensor]:
        labels = torch.zeros(len(laws), len(data.labels))
        for row, law in enumerate(laws):
            labels[row, [data.columns[label] for label in law.gold]] = 1
        return classifier.inputs([law.text for law in laws]) | {"labels": labels}

    trainer = loop.fit(
        Trainer,
        options,
        checkpoints,
        data.train,
        model=model,
        eval_dataset=data.dev,
        data_collator=batch,
        preprocess_logits_for_metrics=lambda logits, _: logits.topk(min(RANKS, len(data.labels))).indices,
        compute_metrics=lambda evaluated: {"mrp": data.dev_mrp(evaluated.predictions)},
    )
    if trainer.is_world_process_zero():
        # Merged adapters make a plain classifier, which loads without its base model.
        (model.merge_and_unload() if options.adapters else model).save_pretrained(out)
        classifier.tokenizer.save_pretrained(out)
        if terms:
            (out / TERMS_FILE).write_text(json.dumps(terms))
    return trainer.state.best_metric


def _new_model(data: Data) -> Any:
    options = data.options
    config = AutoConfig.from_pretrained(options.model)
    if options.method == "luke" and config.model_type != "luke":
        raise LegalError(
            f"{options.model} is a {config.model_type}, with no entity attention. Use --method encoder."
        )
    config.id2label, config.label2id = dict(enumerate(data.labels)), data.columns
    config.problem_type, config.classifier_dropout = "multi_label_classification", 0.1
    model = AutoModelForSequenceClassification.from_pretrained(
        options.model, config=config, ignore_mismatched_sizes=True, dtype=torch.float32
    )
    # Most labels are rare. Starting from their frequencies saves the first epoch from learning only that.
    *_, head = (layer for layer in model.modules() if getattr(layer, "out_features", 0) == len(data.labels))
    if head.bias is not None:
        counts = torch.tensor(list(data.label_counts.values()))
        head.bias.data = torch.logit((counts + 0.5) / (len({law.id for law in data.train}) + 1))
    return model


def _freeze(model: Any, count: int) -> None:
    """Freezes the embeddings and the first blocks, where an encoder keeps what it knows of other languages."""
    depth = model.config.num_hidden_layers
    if count > depth:
        raise LegalError(f"--freeze-blocks is {count}, but the model has {depth} blocks.")
    blocks = next(
        part for part in model.modules() if isinstance(part, torch.nn.ModuleList) and len(part) == depth
    )
    blocks[:count].requires_grad_(False)
    for name, parameter in model.named_parameters():
        if "embed" in name:
            parameter.requires_grad_(False)
