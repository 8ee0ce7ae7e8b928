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

Config = dict[str, Any]


def resolve(names: Iterable[str]) -> list[Config]:
    """The leaves of tasks, groups and patterns, separated by commas, or of YAML files."""
    leaves = {
        leaf["task"]: leaf for given in names for name in given.split(",") for leaf in _leaves(name.strip())
    }
    return list(leaves.values())


def _leaves(name: str) -> Iterator[Config]:
    if name.endswith(".yaml") and Path(name).is_file():
        configs = [_load(Path(name))]
    else:
        configs = [config for key, config in index().items() if fnmatchcase(key, name)]
    if not configs:
        close = get_close_matches(name, index(), n=5) or ["multieurlex", "mlb", "legal_lite", "legal_sample"]
        raise LegalError(
            f"The pack has no task {name!r}. Try {', '.join(close)}; `lm_eval ls tasks` lists all."
        )
    for config in configs:
        if "group" in config:
            for member in config["task"]:
                yield from _leaves(member if isinstance(member, str) else member["task"])
        else:
            yield config


@cache
def index() -> dict[str, Config]:
    configs = map(_load, sorted(task_folder().rglob("*.yaml")))
    return {config.get("group") or config["task"]: config for config in configs if "task" in config}


def _load(path: Path) -> Config:
    config = read_yaml(path)
    return (_load(path.parent / config.pop("include")) if "include" in config else {}) | config
