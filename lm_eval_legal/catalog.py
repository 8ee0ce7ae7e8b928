"""Joins the benchmarks to the core: it finds tasks by name, and loads them.

It reads the task YAML without the harness, which takes seconds to import.
"""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import structs

from lm_eval_legal import task_folder
from lm_eval_legal.io.reading import cannot_read, read_yaml
from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.classification import ClassificationTask
from lm_eval_legal.mlb.extraction import ExtractionTask
from lm_eval_legal.multieurlex.labels import LANGUAGES, LEVELS
from lm_eval_legal.multieurlex.task import RankingTask
from lm_eval_legal.own_labels import OwnLabelsTask
from lm_eval_legal.protocol.documents import MADE_UP, Origin
from lm_eval_legal.protocol.prompt_file import Wording
from lm_eval_legal.protocol.settings import PREFIX, Settings, TaskSpec
from lm_eval_legal.protocol.task import Task

Config = dict[str, Any]
_MADE_UP_DATA = Path(__file__).with_name("sample")
KINDS: tuple[type[Task], ...] = (RankingTask, ClassificationTask, ExtractionTask, OwnLabelsTask)


def resolve(names: Iterable[str]) -> list[Config]:
    """Finds the leaves of tasks, groups and patterns, separated by commas, or of YAML files."""
    leaves = {
        leaf["task"]: leaf for given in names for name in given.split(",") for leaf in _named(name.strip())
    }
    return list(leaves.values())


def one_leaf(name: str) -> Config:
    """Finds the leaf of a name that must stand for one task."""
    first, *others = _named(name) if Path(name).is_file() else resolve([name])
    if others:
        raise LegalError(f"{name} is {len(others) + 1} tasks. Name one, such as {first['task']}.")
    return first


def _named(name: str) -> list[Config]:
    if name.lower().endswith((".yaml", ".yml")) and Path(name).is_file():
        if leaves := list(_leaves(_load(Path(name)), {})):
            return leaves
        raise LegalError(f"{name} holds no legal task. Give a task or a suite that has one.")
    if leaves := _matching(name):
        return leaves
    close = get_close_matches(name, index(), n=5) or ["multieurlex", "mlb", "legal_lite", "legal_sample"]
    raise LegalError(f"The pack has no task {name!r}. Try {', '.join(close)}; `lm_eval ls tasks` lists all.")


def _matching(pattern: str) -> list[Config]:
    return [
        leaf for name, config in index().items() if fnmatchcase(name, pattern) for leaf in _leaves(config, {})
    ]


def _leaves(config: Config, overrides: Config) -> Iterator[Config]:
    """Yields the legal tasks of a task or a suite, each with the keys that the suite sets on it."""
    if "group" not in config:
        if "task" in config and any(str(key).startswith(PREFIX) for key in config):
            yield config | overrides
        return
    members = config.get("task") or []
    for member in members if isinstance(members, list) else [members]:
        given = member if isinstance(member, dict) else {"task": member}
        own = {key: value for key, value in given.items() if key not in ("task", "group")}
        yield from _leaves(index().get(str(given.get("group") or given.get("task")), given), overrides | own)


@cache
def index() -> dict[str, Config]:
    configs = map(_load, sorted(task_folder().rglob("*.yaml")))
    return {config.get("group") or config["task"]: config for config in configs if "task" in config}


def _load(path: Path) -> Config:
    config = read_yaml(path)
    if not isinstance(config, dict):
        raise LegalError(f"{path} is not the YAML of a task or a suite.")
    included = config.pop("include", [])
    bases = (_load(path.parent / name) for name in (included if isinstance(included, list) else [included]))
    return {key: value for part in (*bases, config) for key, value in part.items()}


def declared(name: str) -> Config | None:
    """Gives the pack's own declaration of a task, if it has a task of this name."""
    config = index().get(name)
    return config if config and "group" not in config else None


def kind_of(spec: TaskSpec) -> type[Task]:
    for kind in KINDS:
        if kind.accepts(spec):
            return kind
    raise LegalError(
        f"The YAML of {spec.name} needs legal_cell, or legal_level ({', '.join(LEVELS)}) "
        f"and legal_language ({', '.join(LANGUAGES)})."
    )


def load_task(config: Config, metadata: Mapping[str, Any] | None = None) -> Task:
    """Loads the task of a leaf. `metadata` overrides the leaf's own."""
    spec = TaskSpec.from_config(config)
    settings = Settings.from_metadata({**(config.get("metadata") or {}), **(metadata or {})})
    for cell in settings.source:
        cells = sorted({other.cell for other in _specs() if other.cell})
        if cell not in (spec.cell, *cells):
            raise LegalError(f"legal_source names the unknown cell {cell}. Use {', '.join(cells)}.")
    if spec.made_up:
        settings = structs.replace(settings, data_dir=_MADE_UP_DATA, split="test", source={})
    try:
        task = kind_of(spec)(spec, settings)
    except OSError as error:
        raise cannot_read(error) from None
    if spec.made_up:
        task.origin = Origin(False, MADE_UP)
    task.reword(_own_wording(spec, settings))
    return task


def _own_wording(spec: TaskSpec, settings: Settings) -> Wording:
    """Collects what a prompt file says for a task. Of the sections that cover it, the one with fewest tasks wins."""
    if not (file := settings.prompt):
        return {}
    built = {f"mlb_{cell.name}" for cell in settings.data_dir.glob("mlb/*")} if settings.data_dir else set()
    specs = [spec, *(other for other in _specs() if other.name != spec.name)]
    covering = []
    for name, wording in file.sections.items():
        members = {leaf["task"] for leaf in _matching(name)}
        tasks = [
            one
            for one in specs
            if one.name in members or fnmatchcase(one.name, name) or kind_of(one).language_of(one) == name
        ]
        if not tasks and not any(fnmatchcase(cell, name) for cell in built):
            close = get_close_matches(name, [*index(), "instruction"]) or ["multieurlex_fr", "mlb_ctc", "uk"]
            raise LegalError(
                f"{file.path} has a section {name!r}, which is no task, group or language. Try {', '.join(close)}."
            )
        # A task of `legal_lite` or `legal_base` is a part of a whole one, and has its words.
        if spec in tasks or (spec.keep and _whole(spec) in [_whole(one) for one in tasks if not one.keep]):
            covering.append(((len(tasks), spec not in tasks), wording))
    own = dict(file.for_all)
    for _, wording in sorted(covering, key=lambda pair: pair[0], reverse=True):
        own |= wording
    return own


def _whole(spec: TaskSpec) -> TaskSpec:
    return structs.replace(spec, name="", keep=None, part=0, for_base_models=False)


@cache
def _specs() -> list[TaskSpec]:
    return [TaskSpec.from_config(config) for config in index().values() if "group" not in config]
