"""The pack's task YAML, read without the harness, which takes seconds to import."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from lm_eval_legal import task_folder
from lm_eval_legal.files import read_yaml
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.settings import PREFIX

Config = dict[str, Any]


def resolve(names: Iterable[str]) -> list[Config]:
    """The leaves of tasks, groups and patterns, separated by commas, or of YAML files."""
    leaves = {
        leaf["task"]: leaf for given in names for name in given.split(",") for leaf in _named(name.strip())
    }
    return list(leaves.values())


def _named(name: str) -> list[Config]:
    if name.lower().endswith((".yaml", ".yml")) and Path(name).is_file():
        if leaves := list(_leaves(_load(Path(name)), {})):
            return leaves
        raise LegalError(f"{name} holds no legal task. Give a task or a suite that has one.")
    if configs := [config for key, config in index().items() if fnmatchcase(key, name)]:
        return [leaf for config in configs for leaf in _leaves(config, {})]
    close = get_close_matches(name, index(), n=5) or ["multieurlex", "mlb", "legal_lite", "legal_sample"]
    raise LegalError(f"The pack has no task {name!r}. Try {', '.join(close)}; `lm_eval ls tasks` lists all.")


def _leaves(config: Config, overrides: Config) -> Iterator[Config]:
    """A suite may set keys on its members, and have members that are not the pack's."""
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
