"""The task that ranks a user's own labels for court decisions. It reads a cell, and scores as MultiEURLEX does."""

from lm_eval_legal.mlb.task import DecisionTask
from lm_eval_legal.multieurlex.ranking import Ranking
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.protocol.prompts import Template
from lm_eval_legal.protocol.settings import Settings, TaskSpec

_LEAST_LABELS_ASKED = 10


class OwnLabelsTask(DecisionTask, Ranking):
    default_max_chars = 8000
    short_max_chars = 1500

    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        # The same for every decision, so that it tells nothing of one's gold.
        longest = max(len(document.gold) for document in self.documents)
        self.labels_asked = min(len(self.labels), max(_LEAST_LABELS_ASKED, longest))
        self.template = Template(
            "Read the court decision below and choose the labels that describe it.",
            cue="Most relevant labels:",
            rules=f"\nAnswer with a numbered list of {self.labels_asked} labels from this list, the most relevant "
            "first, one label per line, and nothing else:",
            label_list="\n".join(f"- {label}" for label in self.labels),
            opening="1.",
        )
        self._make_room()

    @staticmethod
    def accepts(spec: TaskSpec) -> bool:
        return bool(spec.cell and spec.ranking)

    @property
    def pool(self) -> list[Document]:
        """The examples with the most labels come first, since short lists would teach a model to stop early."""
        return sorted(self._pool, key=lambda document: -len(document.gold))
