"""Decides which results share a row, and says in words what tells the rows of one model apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from textwrap import shorten

from lm_eval_legal.protocol.record import Data, Protocol, Record
from lm_eval_legal.protocol.settings import EXAMPLE_CHARS
from lm_eval_legal.reports.runs import Result
from lm_eval_legal.text import digest

# A task, and what was scored of it.
Column = tuple[str, Data]
# These follow from the task or the model's window, so they differ between the tasks of one run.
_BY_TASK = ("reply", "fitted", "example_chars", "thinking", "hash")
# These follow from the model, so they are spelled out only where one model has run with two.
_BY_MODEL = ("template", "bos")
_WORDS = {
    "shots": "{}-shot",
    "prompt": "{}",
    "thinking": "thinking",
    "template": "chat template {}",
    "bos": "{} start token",
    "wording": "{}",
    "system": "system instruction {}",
    "gen": "{}",
    "examples_from": "examples from {}",
}
_QUOTED_CHARS = 60


@dataclass(frozen=True)
class System:
    """A model under one protocol. It is a row of every table."""

    model: str
    # The settings that its user chose.
    setup: tuple[tuple[str, str], ...]
    # What else differs from another system with the same model and setup, such as the window.
    variant: str = ""
    has_twin: bool = field(default=False, compare=False)

    @classmethod
    def of(cls, result: Result) -> "System":
        fields = {name: str(value) for name, value in result.protocol.fields.items()}
        hidden = set(_BY_TASK)
        if fields.get("chars") == str(result.kind.standard_chars(result.spec)):
            hidden.add("chars")
        if "fitted" not in fields and fields.get("example_chars") not in (None, str(EXAMPLE_CHARS)):
            hidden.remove("example_chars")
        setup = {name: value for name, value in fields.items() if name not in hidden} | _spelled_out(result)
        if any(other.protocol.thinking for other in result.run.results):
            setup["thinking"] = "yes"
        return cls(result.run.model, tuple(setup.items()))

    def __lt__(self, other: "System") -> bool:
        return self._order < other._order

    @property
    def _order(self) -> tuple[str, str, tuple[tuple[str, str], ...], str]:
        """Sorts by name, and the numbers in a name by their value, so that step 500 comes before step 2000."""
        return (
            re.sub(r"\d+", lambda number: number[0].zfill(12), self.model),
            self.model,
            self.setup,
            self.variant,
        )

    @property
    def chosen(self) -> tuple[tuple[str, str], ...]:
        """The setup, less what follows from the model."""
        return tuple(item for item in self.setup if item[0] not in _BY_MODEL)

    def apart_from(self, *names: str) -> "System":
        return replace(self, setup=tuple(item for item in self.setup if item[0] not in names))

    @property
    def shots(self) -> int:
        return int(dict(self.setup).get("shots", 0))

    @property
    def protocol(self) -> str:
        shown = self.setup if self.has_twin else self.chosen
        words = [_WORDS.get(name, name + "={}").format(value) for name, value in shown]
        return ", ".join(filter(None, [*words, self.variant]))


def _spelled_out(result: Result) -> dict[str, str]:
    """Gives words for what the protocol has only as a hash."""
    record, protocol, words = result.record, result.protocol, {}
    if record.prompt_file:
        words["wording"] = "prompt file {} ({})".format(*record.prompt_file)
    elif result.redeclared.get("instruction"):
        words["wording"] = f"own instruction {_quoted(result.redeclared['instruction'])}"
    elif protocol.wording:
        words["wording"] = f"own instruction {_quoted(record.spec.instruction or record.instruction)}"
    if "examples_from" in result.redeclared:
        words["examples_from"] = str(record.spec.examples_from or record.spec.cell)
    if record.choices.system:
        words["system"] = _quoted(record.choices.system)
    if protocol.gen:
        given = ", ".join(f"{name}={value}" for name, value in sorted(record.choices.generation.items()))
        words["gen"] = given or f"generation arguments {protocol.gen}"
    return words


def _quoted(text: str) -> str:
    """Quotes the start of a text. A hash stands for what is left out."""
    start = shorten(text, _QUOTED_CHARS, placeholder=" …")
    return f"“{start}”" if start == text else f"“{start}” ({digest(text, 4)})"


def column_of(result: Result) -> Column:
    return result.task, result.record.data


def systems_of(results: Sequence[Result]) -> dict[Result, System]:
    """Gives each result its system. A model's runs share one unless their protocols show that they differ."""
    parts: dict[System, dict[object, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in sorted(results, key=lambda result: result.recency):
        parts[System.of(result)][result.run].append(result)
    twins = Counter((system.model, system.chosen) for system in parts)
    systems: dict[Result, System] = {}
    for system, by_run in parts.items():
        variants = _variants(list(by_run.values()))
        for variant, words in zip(variants, _names(variants), strict=True):
            named = replace(system, variant=words, has_twin=twins[system.model, system.chosen] > 1)
            systems |= dict.fromkeys(variant, named)
    return systems


def _variants(runs: Sequence[list[Result]]) -> list[list[Result]]:
    """Joins each run to one with which it agrees, and prefers one with the same window."""
    variants: list[list[Result]] = []
    for run in runs:
        agreeing = [variant for variant in variants if _agree(variant, run)]
        if agreeing:
            max(agreeing, key=lambda variant: _windows(variant) == _windows(run)).extend(run)
        else:
            variants.append(list(run))
    return variants


def _agree(ours: Sequence[Result], theirs: Sequence[Result]) -> bool:
    both = [*ours, *theirs]
    window_matters = any(result.protocol.fitted or result.protocol.thinking for result in both)
    return not _contested(both) and not (window_matters and len(_windows(both)) > 1)


def _windows(results: Sequence[Result]) -> set[int | None]:
    return {result.record.choices.window for result in results}


def _contested(results: Sequence[Result]) -> set[Column]:
    """Gives the columns that were run under two protocols."""
    protocols: dict[Column, set[Protocol]] = defaultdict(set)
    for result in results:
        protocols[column_of(result)].add(result.protocol)
    return {column for column, used in protocols.items() if len(used) > 1}


def _window(record: Record) -> str:
    return f"window of {record.choices.window:,} tokens" if record.choices.window else "no stated window"


def _shortening(record: Record) -> str:
    fitted = record.protocol.fitted
    return (
        f"{fitted.documents:,} documents cut to {fitted.most:,} characters or less" if fitted else "none cut"
    )


# What may differ between two runs with one setup, the most telling first.
_TRAITS: list[Callable[[Record], str]] = [
    _shortening,
    lambda record: f"examples of {record.protocol.example_chars or 0:,} characters",
    lambda record: f"{record.protocol.reply or 0:,} tokens for a reply",
    lambda record: f"{record.protocol.thinking or 0:,} tokens for reasoning",
    lambda record: f"instruction {_quoted(record.instruction)}",
    lambda record: f"examples {digest(record.examples, 4)}",
    lambda record: f"prompt {digest(str(record.protocol), 4)}",
]


def _names(variants: Sequence[Sequence[Result]]) -> list[str]:
    """Names the variants by their windows and then by other traits, until no two have the same name."""
    contested = _contested([result for variant in variants for result in variant])
    traits = [[{_window(result.record) for result in variant} for variant in variants]] + [
        [{trait(one.record) for one in variant if column_of(one) in contested} for variant in variants]
        for trait in _TRAITS
    ]
    names: list[tuple[str, ...]] = [()] * len(variants)
    for words in traits:
        # Of a trait that differs from task to task, one value is enough to read.
        shown = [
            min(own, default="") + (f" and others ({digest(sorted(own), 4)})" * (len(own) > 1))
            for own in words
        ]
        longer = [(*name, word) for name, word in zip(names, shown, strict=True)]
        if len(set(longer)) > len(set(names)):
            names = longer
    return [", ".join(filter(None, name)) for name in names]
