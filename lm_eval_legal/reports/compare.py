"""Decides which scores share a ranking, and ranks them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from lm_eval_legal import catalog
from lm_eval_legal.messages import progress
from lm_eval_legal.protocol.record import Data, Protocol
from lm_eval_legal.protocol.settings import EXAMPLE_CHARS, TaskSpec
from lm_eval_legal.protocol.task import Task
from lm_eval_legal.reports.load import Result
from lm_eval_legal.reports.samples import LabelCounts, Samples, read_samples
from lm_eval_legal.scoring import statistics
from lm_eval_legal.scoring.metrics import rule_names

# A task, and what was scored of it.
Column = tuple[str, Data]
# These follow from the task or the model's window, so they differ between the tasks of one run.
_BY_TASK = ("reply", "fitted", "example_chars", "thinking", "hash")
# These follow from the model, so they are spelled out only where one model has run with two.
_BY_MODEL = ("template", "bos")


@dataclass(frozen=True, order=True)
class System:
    """A model under the settings that its user chose."""

    model: str
    setup: tuple[tuple[str, str], ...]
    has_twin: bool = field(default=False, compare=False)

    @classmethod
    def of(cls, result: Result) -> "System":
        fields = {name: str(value) for name, value in result.protocol.fields.items()}
        hidden = {
            *_BY_TASK,
            *(["chars"] if fields.get("chars") == str(result.kind.default_max_chars) else []),
        }
        if "fitted" not in fields and fields.get("example_chars") not in (None, str(EXAMPLE_CHARS)):
            hidden.remove("example_chars")
        if result.record.prompt_file:
            fields["wording"] = " ".join(result.record.prompt_file)
        setup = [item for item in fields.items() if item[0] not in hidden]
        if any(other.protocol.thinking for other in result.run.results):
            setup.append(("thinking", "yes"))
        return cls(result.run.model, tuple(setup))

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
        words = {"shots": "{}-shot", "prompt": "{}", "thinking": "thinking"}
        shown = self.setup if self.has_twin else self.chosen
        return ", ".join(words.get(name, name + "={}").format(value) for name, value in shown)


@dataclass
class Standing:
    system: System
    results: list[Result]
    samples: list[Samples] | None
    repeats: int = 1
    rank: int = 0
    tied: bool = False
    interval: statistics.Interval = (0, 1)

    def __str__(self) -> str:
        return ", ".join(self.names)

    def mean(self, metric: str) -> float:
        return fmean(result.scores[metric] for result in self.results)

    @property
    def score(self) -> float:
        return self.mean(self.results[0].kind.headline)

    @property
    def values(self) -> list[np.ndarray]:
        return [samples.values for samples in self.samples or ()]

    @property
    def names(self) -> tuple[str, str]:
        return self.system.model, self.protocol

    @property
    def protocol(self) -> str:
        fitted = sum(bool(result.protocol.fitted) for result in self.results)
        where = f" in {fitted} of {len(self.results)} tasks" if len(self.results) > 1 else ""
        return self.system.protocol + (f", shortened to fit{where}" if fitted else "")


@dataclass
class Board:
    """Systems scored on the very same documents."""

    name: str
    columns: list[Column]
    standings: list[Standing]
    # The number of tasks in the whole group; None for a single task.
    group_size: int | None = None
    p_values: dict[tuple[int, int], float] = field(default_factory=dict)

    @property
    def results(self) -> list[Result]:
        return self.standings[0].results

    @property
    def kind(self) -> type[Task]:
        return self.results[0].kind

    @property
    def metric(self) -> str:
        return self.kind.headline

    @property
    def baseline(self) -> float:
        return fmean(result.record.baseline for result in self.results)

    @property
    def baseline_name(self) -> str:
        return rule_names(result.record.baseline_name for result in self.results)

    @cached_property
    def design(self) -> statistics.Design | None:
        sampled = next((standing for standing in self.standings if standing.samples), None)
        if not sampled or not sampled.samples:
            return None
        return statistics.Design(
            [
                list(map(result.unit, samples.ids))
                for result, samples in zip(sampled.results, sampled.samples, strict=True)
            ]
        )

    def rank(self) -> "Board":
        """Ranks each system one below all those that are significantly better."""
        self.standings.sort(key=lambda standing: (-standing.score, standing.system))
        sampled = [place for place, standing in enumerate(self.standings) if standing.samples]
        for standing in self.standings:
            standing.interval = _interval(standing)
        if self.design:
            values = [self.standings[place].values for place in sampled]
            self.p_values = {
                (sampled[a], sampled[b]): p for (a, b), p in self.design.p_values(values).items()
            }
            for place, interval in zip(sampled, self.design.intervals(values), strict=True):
                self.standings[place].interval = interval
        for place, standing in enumerate(self.standings):
            standing.rank = 1 + sum(self.differ(other, place) for other in range(place))
            standing.tied = not all(
                self.differ(*sorted((other, place))) for other in range(len(self.standings)) if other != place
            )
        return self

    def differ(self, better: int, worse: int) -> bool:
        """Tells a real gap. Without samples there is no paired test, and only intervals that don't overlap tell."""
        if (better, worse) in self.p_values:
            return self.p_values[better, worse] < statistics.SIGNIFICANT
        return self.standings[better].interval[0] > self.standings[worse].interval[1]


def make_boards(results: Iterable[Result], counts: Mapping[str, LabelCounts]) -> list[Board]:
    """Gives the groups' boards, largest first, then one for each task and data signature."""
    repeats: dict[tuple[Column, System, Protocol], list[Result]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result.recency):
        repeats[(result.task, result.record.data), System.of(result), result.protocol].append(result)
    systems = _systems([runs[-1] for runs in repeats.values()])
    by_column: dict[Column, list[Standing]] = defaultdict(list)
    for (column, _, _), runs in progress(repeats.items(), "Reading samples"):
        samples = read_samples(
            runs[-1], None if runs[-1].spec.made_up else counts.get(runs[-1].spec.level or "")
        )
        by_column[column].append(
            Standing(systems[runs[-1]], runs[-1:], [samples] if samples else None, len(runs))
        )
    tasks = [Board(column[0], [column], standings) for column, standings in by_column.items()]
    tasks.sort(key=_order)
    return [board.rank() for board in progress([*_group_boards(by_column), *tasks], "Testing")]


def _systems(results: Sequence[Result]) -> dict[Result, System]:
    systems = {result: System.of(result) for result in results}
    alike = Counter((system.model, system.chosen) for system in set(systems.values()))
    return {
        result: replace(one, has_twin=alike[one.model, one.chosen] > 1) for result, one in systems.items()
    }


def _group_boards(by_column: Mapping[Column, list[Standing]]) -> list[Board]:
    """Makes a board for each set of a group's tasks that some system has run, with all that have it."""
    latest: dict[System, dict[Column, Standing]] = defaultdict(dict)
    for column, standing in sorted(
        ((column, standing) for column, standings in by_column.items() for standing in standings),
        key=lambda pair: pair[1].results[0].recency,
    ):
        latest[standing.system][column] = standing
    boards: dict[tuple[Column, ...], Board] = {}
    for group, members in sorted(_groups(), key=lambda group: len(group[1])):
        for columns in {
            columns for has in latest.values() for columns in _column_sets(has, members)
        } - boards.keys():
            standings = [
                _joined(system, [has[column] for column in columns])
                for system, has in latest.items()
                if has.keys() >= set(columns)
            ]
            boards[columns] = Board(group, list(columns), standings, len(members))
    return sorted(boards.values(), key=_order)


def _order(board: Board) -> tuple[int, str, list[str]]:
    return -len(board.columns), board.name, [f"{task} {data}" for task, data in board.columns]


def _groups() -> Iterator[tuple[str, set[str]]]:
    """Yields each group with its tasks of one kind, since the kinds are never averaged together."""
    for name, config in catalog.index().items():
        if "aggregate_metric_list" in config:
            by_kind = defaultdict(set)
            for leaf in catalog.resolve([name]):
                by_kind[catalog.kind_of(TaskSpec.from_config(leaf))].add(leaf["task"])
            yield from ((name, members) for members in by_kind.values())


def _column_sets(has: Mapping[Column, Standing], members: set[str]) -> Iterator[tuple[Column, ...]]:
    """Yields a system's sets of a group's tasks. Whole tasks go together, and so do one run's subsets."""
    sets: dict[object, dict[str, Column]] = defaultdict(dict)
    for column, standing in has.items():
        (result,) = standing.results
        if column[0] in members:
            sets[result.run if result.record.data.is_subset else None, result.record.split][column[0]] = (
                column
            )
    return (tuple(columns[task] for task in sorted(columns)) for columns in sets.values() if len(columns) > 1)


def _joined(system: System, parts: Sequence[Standing]) -> Standing:
    samples = [part.samples[0] for part in parts if part.samples]
    return Standing(
        system, [part.results[0] for part in parts], samples if len(samples) == len(parts) else None
    )


def _interval(standing: Standing) -> statistics.Interval:
    """Gives an interval without samples. The mean of the errors holds however the tasks are correlated."""
    kind = standing.results[0].kind
    errors = [result.scores.get(f"{kind.headline}_stderr", 0) for result in standing.results]
    if not all(errors) or (kind.has_classes and len(errors) == 1):
        return statistics.wilson(standing.score, min(result.size for result in standing.results))
    return statistics.normal(standing.score, fmean(errors))
