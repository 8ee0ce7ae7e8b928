"""A ranking task made ready for a fine-tuned classifier, which takes no instruction and no examples."""

from collections.abc import Sequence

from lm_eval_legal.documents import Document
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.model import Classifier, ModelView
from lm_eval_legal.protocol.prompts import ChatMode
from lm_eval_legal.tasks.base import Task
from lm_eval_legal.tasks.plan import Plan, Request, Room, Usage
from lm_eval_legal.text import digest


class ClassifierPlan(Plan):
    def __init__(self, task: Task, documents: Sequence[Document], classifier: Classifier) -> None:
        name, level = task.spec.name, task.spec.level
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
        """The ordinary request, since its replies are distinct labels anyway."""
        return self.request(index)

    def _protocol(self, usage: Usage | None) -> tuple[dict[str, object], object]:
        shown = {"shots": 0, "prompt": "bare", "chars": self.task.max_chars}
        optional = {"tokens": self.classifier.tokens, "mask": self.task.masked and "labels"}
        return shown | {name: value for name, value in optional.items() if value}, None
