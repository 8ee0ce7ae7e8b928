"""What the protocol knows of a fine-tuned classifier: the note on its training, and its plan for a task."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from lm_eval_legal.io.reading import as_stored, read_json
from lm_eval_legal.io.writing import replacing
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.protocol.model import ModelView
from lm_eval_legal.protocol.plan import Plan, Request, Room, Usage
from lm_eval_legal.protocol.prompts import ChatMode
from lm_eval_legal.protocol.record import Protocol, Training
from lm_eval_legal.protocol.task import Task
from lm_eval_legal.text import digest

NOTE_FILE = "legal_training.json"
NOTE_FORMAT = 1
BANDS = ("frequent", "rare", "zero-shot")
FREQUENT = 50


def band_of(training_laws: int) -> str:
    """Names the band of a label that so many training laws have."""
    if training_laws > FREQUENT:
        return "frequent"
    return "rare" if training_laws else "zero-shot"


class TrainingNote(Training, frozen=True):
    """The note that `train` leaves in a model's folder."""

    method: str
    dev_mrp: float
    options: dict[str, Any]
    format: int = NOTE_FORMAT

    @classmethod
    def read(cls, folder: object) -> "TrainingNote | None":
        """Reads a folder's note. Gives None for anything but a folder that `train` has finished."""
        if not isinstance(folder, str | Path) or not (path := Path(folder, NOTE_FILE)).is_file():
            return None
        return as_stored(cls, read_json(path), NOTE_FORMAT, path)

    def write(self, folder: Path) -> None:
        with replacing(folder / NOTE_FILE) as output:
            json.dump(msgspec.to_builtins(self), output, indent=1)


@dataclass(frozen=True)
class Classifier:
    """A model that reads the bare document and ranks a fixed set of labels."""

    labels: frozenset[str]
    level: str | None
    tokens: int | None
    truncates: Callable[[str], bool]


class ClassifierPlan(Plan):
    """A task made ready for a classifier, which takes no instruction and no examples."""

    def __init__(self, task: Task, documents: Sequence[Document], classifier: Classifier) -> None:
        name, level = task.spec.name, task.spec.level
        if task.by_likelihood:
            raise LegalError(
                f"legal-classifier gives no likelihood of a text, which {name} asks for. Leave that out."
            )
        if not level:
            raise LegalError(f"legal-classifier ranks EuroVoc labels and cannot answer {name}. Leave it out.")
        # The levels overlap: the full set holds all of level 3.
        shared = len(classifier.labels & task.labels.keys())
        if classifier.level not in (None, level) or 2 * shared <= max(
            len(classifier.labels), len(task.labels)
        ):
            raise LegalError(
                f"{name} asks for the {len(task.labels)} labels of {level}, but the classifier has "
                f"{len(classifier.labels)} {f'of {classifier.level}' if classifier.level else 'labels'}, such as "
                f"{min(classifier.labels)!r}. Choose the tasks of its level; its labels must be EuroVoc ids."
            )
        super().__init__(task, documents, 0, ChatMode(), ModelView(), {})
        self.classifier = classifier
        # The arguments are the key of --use_cache, and a reply is written in these names.
        self.generation = {"legal_names": digest(task.labels)}

    def request(self, index: int, room: Room = Room.ANSWER, with_stops: bool = True) -> Request:
        document, chars = self.documents[index], self.task.max_chars
        text = self.task.shown(document, chars)
        is_cut = document.length > chars or self.classifier.truncates(text)
        return Request(self, index, room, text, is_cut, prompt=text, generation=dict(self.generation))

    def constrained_request(self, index: int, closer: str | None) -> Request:
        """Gives the ordinary request, since its replies are distinct labels anyway."""
        return self.request(index)

    def protocol(self, usage: Usage | None = None) -> Protocol:
        mask = "labels" if self.task.masked else None
        return Protocol(
            shots=0, prompt="bare", chars=self.task.max_chars, tokens=self.classifier.tokens, mask=mask
        ).covering(None)
