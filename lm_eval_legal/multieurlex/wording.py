"""The words of a MultiEURLEX prompt."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lm_eval_legal.files import read_yaml
from lm_eval_legal.multieurlex.labels import Level
from lm_eval_legal.text import fold


@dataclass(frozen=True)
class Wording:
    task: str
    from_list: str
    without_list: str
    cue: str
    denials: str

    def instruction(self, level: Level, names: Iterable[str]) -> str:
        task = self.task.format(count=level.labels_asked)
        if not level.listed_in_prompt:
            return f"{task} {self.without_list}"
        # Names hold commas but no semicolons.
        listed = "; ".join(sorted(set(names), key=lambda name: (fold(name), name)))
        return f"{task}\n{self.from_list}\n{listed}"


WORDING = {
    language: Wording(**words) for language, words in read_yaml(Path(__file__).with_suffix(".yaml")).items()
}
LANGUAGES = tuple(WORDING)
