"""`--model legal-classifier`: answers the ranking tasks with a fine-tuned classifier's top labels."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from tqdm import tqdm

from lm_eval_legal.harness.expectations import expecting
from lm_eval_legal.harness.reply_cache import key_all_by_model
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.classifiers import Classifier, TrainingNote
from lm_eval_legal.protocol.model import Ending
from lm_eval_legal.protocol.prompts import numbered

with expecting(extra="train"):
    from lm_eval.api.model import LM

    from lm_eval_legal.tools.train.linear import LinearClassifier, best_first

_BATCH = 16


class LegalClassifier(LM):
    tokenizer_name = ""

    def __init__(
        self,
        pretrained: str,
        revision: str | None = None,
        max_length: int | None = None,
        device: str | None = None,
        batch_size: int | str = "auto",
        max_batch_size: int | None = None,
    ) -> None:
        super().__init__()
        self.pretrained = pretrained = str(pretrained)
        self.arguments = {"pretrained": pretrained, "revision": revision, "max_length": max_length}
        # 1 is the command line's default, not a wish.
        self._batch = (
            int(batch_size) if str(batch_size).isdigit() and int(batch_size) > 1 else max_batch_size or _BATCH
        )
        note = TrainingNote.read(pretrained)
        if note and note.method == "lora":
            raise LegalError(
                f"{pretrained} is a LoRA adapter. "
                f"Use --model hf with pretrained={note.options['model']},peft={pretrained}."
            )
        if not note and Path(pretrained, "checkpoints/job.json").exists():
            raise LegalError(f"The training of {pretrained} has not finished. Run its `train` command again.")
        self._model: Any
        if note and note.method in ("prior", "tfidf"):
            self._model, self._labels = LinearClassifier(Path(pretrained)), list(note.label_counts)
        else:
            with expecting(extra="hf"):
                import torch

                from lm_eval_legal.tools.train.encoder_model import EncoderClassifier

            # The command line's default device is cuda:0, with or without a GPU.
            device = (device or "cuda") if torch.cuda.is_available() or device == "mps" else "cpu"
            tokens = max_length or (note.options["max_length"] if note else None)
            self._model = EncoderClassifier.load(pretrained, revision, tokens, device)
            self._labels = [str(label) for _, label in sorted(self._model.model.config.id2label.items())]
        self.classifier = Classifier(
            frozenset(self._labels), note.level if note else None, self._model.tokens, self._model.truncates
        )

    def generate_until(self, requests: list[Any], disable_tqdm: bool = False) -> list[str]:
        if strangers := [request for request in requests if not getattr(request, "names", None)]:
            self._refuse(strangers)
        replies = []
        with tqdm(total=len(requests), desc="Classifying", disable=disable_tqdm) as bar:
            for _, group in groupby(requests, key=lambda request: request.task_name):
                task = list(group)
                known = [column for column, label in enumerate(self._labels) if label in task[0].names]
                names = np.array([task[0].names[self._labels[column]] for column in known], object)
                for batch in (
                    task[start : start + self._batch] for start in range(0, len(task), self._batch)
                ):
                    scores = self._model.scores([request.args[0] for request in batch])[:, known]
                    for request, top in zip(batch, best_first(scores), strict=True):
                        request.ending = Ending.FINISHED
                        replies.append(numbered(list(names[top])))
                        self.cache_hook.add_partial("generate_until", request.args, replies[-1])
                    bar.update(len(batch))
        return replies

    def loglikelihood(self, requests: list[Any]) -> NoReturn:
        self._refuse(requests)

    loglikelihood_rolling = loglikelihood

    def _refuse(self, requests: Iterable[Any]) -> NoReturn:
        tasks = ", ".join(dict.fromkeys(str(request.task_name) for request in requests))
        raise LegalError(f"legal-classifier ranks EuroVoc labels and cannot answer {tasks}. Leave them out.")

    def set_cache_hook(self, cache_hook: Any) -> None:
        key_all_by_model(self, cache_hook)
        super().set_cache_hook(cache_hook)

    def get_model_info(self) -> dict[str, int]:
        model = getattr(self._model, "model", None)
        return {"model_num_parameters": model.num_parameters()} if model else {}
