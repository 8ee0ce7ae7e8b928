"""The MultiEURLEX task: its laws, the words of its prompt and its examples."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path

from lm_eval_legal.io.reading import read_yaml
from lm_eval_legal.multieurlex.corpus import Corpus
from lm_eval_legal.multieurlex.labels import LANGUAGES, LEVELS, Level, label_names
from lm_eval_legal.multieurlex.ranking import Ranking
from lm_eval_legal.multieurlex.source import BENCHMARK
from lm_eval_legal.protocol.documents import DATA_FOLDER, Document, Origin, keep_start
from lm_eval_legal.protocol.prompts import Template
from lm_eval_legal.protocol.settings import Settings, TaskSpec


def ranking_template(
    level: Level, names: Iterable[str], language: str, for_base_models: bool = False
) -> Template:
    words = wording()[language]
    question = words["question"].format(count=level.labels_asked)
    if not level.listed_in_prompt:
        return Template(question, words["cue"], rules=f" {words['without_list']}", opening="1.")
    countries = f"\n{words['countries']}" if level.groups_countries else ""
    return Template(
        question,
        # Reminded of the list, a small model leaves fewer forms empty. It also expects to copy the list,
        # which is only noise in the likelihood of the gold.
        cue=f"\n{words['cue' if for_base_models else 'list_cue']}",
        rules=f"{countries}\n{words['from_list']}",
        # The order is that of the EuroVoc file in every language. Names hold commas but no semicolons.
        label_list="; ".join(dict.fromkeys(names)),
        opening="1.",
    )


class RankingTask(Ranking):
    benchmark = BENCHMARK
    default_max_chars = 4000
    short_max_chars = 1000

    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        assert spec.level and spec.language
        self.level = LEVELS[spec.level]
        self.labels = label_names(spec.level, spec.language, settings.data_dir)
        self.labels_asked = self.level.labels_asked
        self.corpus = Corpus(spec.language, spec.level, self.labels, settings.data_dir)
        location = DATA_FOLDER if settings.data_dir else BENCHMARK.source
        self.origin = Origin(not settings.data_dir, location, split=settings.split)
        self._set_documents(*self.corpus.documents(settings.split, self.max_chars))
        language = "en" if settings.prompt_lang == "en" else spec.language
        self.template = ranking_template(self.level, self.labels.values(), language, spec.for_base_models)
        self._make_room()

    @staticmethod
    def accepts(spec: TaskSpec) -> bool:
        return not spec.cell and spec.level in LEVELS and spec.language in LANGUAGES

    @staticmethod
    def heat_map_place(spec: TaskSpec) -> tuple[str, str]:
        return f"Model × language, {spec.name.rpartition('_')[0]}", str(spec.language)

    @staticmethod
    def language_of(spec: TaskSpec) -> str | None:
        return spec.language

    @staticmethod
    def training_counts(spec: TaskSpec, labels: Mapping[str, str], data_dir: Path | None) -> Counter[str]:
        laws, _ = Corpus("en", str(spec.level), labels, data_dir).documents("train", 0)
        return Counter(label for law in laws for label in law.gold)

    def cut(self, document: Document, chars: int) -> str:
        return keep_start(document, chars)

    @cached_property
    def pool(self) -> list[Document]:
        return self.corpus.example_pool(self.settings.example_chars)

    def scored_beside(self, shots: int) -> list[Document]:
        examples = {law.id for law in self.examples(shots)}
        return [law for law in self.documents if law.id not in examples] if examples else self.documents


@cache
def wording() -> dict[str, dict[str, str]]:
    """Reads the words of the prompt, by language."""
    return read_yaml(Path(__file__).with_name("wording.yaml"))
