"""The words of a MultiEURLEX prompt."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lm_eval_legal.files import read_yaml
from lm_eval_legal.multieurlex.labels import Level


@dataclass(frozen=True)
class Wording:
    task: str
    from_list: str
    without_list: str
    cue: str
    list_cue: str
    countries: str

    def instruction(self, level: Level, names: Iterable[str]) -> str:
        task = self.task.format(count=level.labels_asked)
        if not level.listed_in_prompt:
            return f"{task} {self.without_list}"
        if level.groups_countries:
            task = f"{task}\n{self.countries}"
        # The order is that of the EuroVoc file in every language. Names hold commas but no semicolons.
        return f"{task}\n{self.from_list}\n{'; '.join(dict.fromkeys(names))}"

    def closing(self, level: Level) -> str:
        """What follows the law. Reminded of the list, a small model leaves fewer forms empty."""
        return f"\n{self.list_cue}" if level.listed_in_prompt else self.cue


WORDING = {
    language: Wording(**words) for language, words in read_yaml(Path(__file__).with_suffix(".yaml")).items()
}
LANGUAGES = tuple(WORDING)
