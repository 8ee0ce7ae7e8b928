"""The Python interface: a task's documents, and the official scores for predictions. It needs no harness run."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from lm_eval_legal import catalog
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.model import ModelView
from lm_eval_legal.protocol.plan import Plan
from lm_eval_legal.protocol.predictions import checked_predictions, external_protocol, scored_samples
from lm_eval_legal.protocol.prompts import ChatMode
from lm_eval_legal.protocol.record import Data, signature
from lm_eval_legal.protocol.settings import PREFIX
from lm_eval_legal.protocol.task import Task
from lm_eval_legal.scoring.metrics import aggregate

Folder = str | PathLike[str] | None


class PromptedDocument(dict[str, Any]):
    """A dict with `id`, `text`, `gold`, `prompt` and `messages`, which can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def load(
    task: str, data_dir: Folder = None, *, num_fewshot: int | None = None, **settings: Any
) -> list[PromptedDocument]:
    """Gives the documents of a task, in the order of a run.

    `text` is what a model reads of a document, and `gold` its label ids or norms. `prompt` is the whole prompt as
    plain text, and `messages` the same as a chat. The settings are those of `--metadata`, such as `mask="labels"`.
    """
    loaded, shots = _load_task(task, data_dir, num_fewshot, settings)
    plan = Plan(loaded, loaded.scored_beside(shots), shots, ChatMode(), ModelView(), {})
    chat = ChatMode(chat=True, examples_as_turns=True)
    return [
        PromptedDocument(
            id=request.document.id,
            text=request.text,
            gold=list(request.document.gold),
            prompt=request.prompt,
            messages=plan.messages(loaded.settings.example_chars, request.text, chat),
        )
        for request in map(plan.request, range(len(plan.documents)))
    ]


def score(
    task: str,
    predictions: Mapping[Any, Any] | Iterable[tuple[Any, Any]],
    data_dir: Folder = None,
    *,
    num_fewshot: int | None = None,
    allow_missing: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Gives each of a task's metrics as a fraction, and the `signature`.

    `predictions` maps each document's id to a reply, or to a list of label ids or names with the best first.
    Raises LegalError if an id is repeated or unknown, or is missing without `allow_missing`.
    """
    loaded, shots = _load_task(task, data_dir, num_fewshot, settings)
    pairs = list(predictions.items() if hasattr(predictions, "items") else predictions)
    if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in pairs):
        raise LegalError(
            "The predictions must map each document's id to its prediction, as in {doc.id: reply}."
        )
    checked = checked_predictions(loaded, loaded.scored_beside(shots), pairs, allow_missing)
    samples = list(scored_samples(loaded, checked))
    scores = {metric: aggregate(metric, [sample[metric] for sample in samples]) for metric in loaded.metrics}
    data = Data.of(loaded, [document for document in loaded.documents if document.id in checked])
    return {**scores, "signature": signature(data, external_protocol(loaded))}


def _load_task(
    name: str, data_dir: Folder, shots: int | None, settings: Mapping[str, Any]
) -> tuple[Task, int]:
    config = catalog.one_leaf(name)
    metadata = {PREFIX + key.removeprefix(PREFIX): value for key, value in settings.items()}
    if data_dir is not None:
        metadata["legal_data_dir"] = data_dir
    return catalog.load_task(config, metadata), config.get("num_fewshot", 0) if shots is None else shots
