"""Decides which scores share a ranking, and ranks them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from lm_eval_legal.progress import progress
from lm_eval_legal.protocol.settings import Settings
from lm_eval_legal.reports.bands import LabelCounts
from lm_eval_legal.reports.runs import Entry
from lm_eval_legal.reports.samples import Samples, read_samples
from lm_eval_legal.scoring import statistics
from lm_eval_legal.scoring.baselines import rule_names
from lm_eval_legal.tasks import catalog

# A task and the data part of its signature.
Column = tuple[str, str]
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
    def of(cls, entry: Entry) -> "System":
        fields = entry.signature.protocol_fields
        hidden = {*_BY_TASK, *(["chars"] if fields.get("chars") == str(entry.kind.default_max_chars) else [])}
        if "fitted" not in fields and fields.get("example_chars") not in (None, str(Settings.example_chars)):
            hidden.remove("example_chars")
        setup = [item for item in fields.items() if item[0] not in hidden]
        if any("thinking" in other.signature.protocol_fields for other in entry.file.entries):
            setup.append(("thinking", "yes"))
        return cls(entry.file.model, tuple(setup))

    @property
    def chosen(self) -> tuple[tuple[str, str], ...]:
        """The setup, less what follows from the model."""
        return tuple(item for item in self.setup if item[0] not in _BY_MODEL)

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
    entries: list[Entry]
    samples: list[Samples] | None
    repeats: int = 1
    rank: int = 0
    tied: bool = False
    interval: statistics.Interval = (0, 1)

    def mean(self, metric: str) -> float:
        return fmean(entry.scores[metric] for entry in self.entries)

    @property
    def score(self) -> float:
        return self.mean(self.entries[0].kind.headline)

    @property
    def values(self) -> list[np.ndarray]:
        return [samples.values for samples in self.samples or ()]

    @property
    def protocol(self) -> str:
        fitted = sum("fitted" in entry.signature.protocol_fields for entry in self.entries)
        where = f" in {fitted} of {len(self.entries)} tasks" if len(self.entries) > 1 else ""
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
    def entries(self) -> list[Entry]:
        return self.standings[0].entries

    @property
    def metric(self) -> str:
        return self.entries[0].kind.headline

    @property
    def baseline(self) -> float:
        return fmean(entry.record["baseline"] for entry in self.entries)

    @property
    def baseline_name(self) -> str:
        return rule_names(entry.baseline_name for entry in self.entries)

    @cached_property
    def design(self) -> statistics.Design | None:
        sampled = next((standing for standing in self.standings if standing.samples), None)
        if not sampled or not sampled.samples:
            return None
        return statistics.Design(
            [
                list(map(entry.spec.unit, samples.ids))
                for entry, samples in zip(sampled.entries, sampled.samples, strict=True)
            ]
        )

    def rank(self) -> "Board":
        """A system's rank is one more than the number of systems that are significantly better."""
        self.standings.sort(key=lambda standing: (-standing.score, standing.system))
        sampled = [place for place, standing in enumerate(self.standings) if standing.samples]
        if self.design:
            p = self.design.p_values([self.standings[place].values for place in sampled])
            self.p_values = {
                (a, b): float(p[i, j]) for i, a in enumerate(sampled) for j, b in enumerate(sampled) if a < b
            }
        for standing in self.standings:
            standing.interval = (
                self.design.interval(standing.values)
                if self.design and standing.samples
                else _interval(standing)
            )
        for place, standing in enumerate(self.standings):
            standing.rank = 1 + sum(self.differ(other, place) for other in range(place))
            standing.tied = not all(
                self.differ(*sorted((other, place))) for other in range(len(self.standings)) if other != place
            )
        return self

    def differ(self, better: int, worse: int) -> bool:
        """Without samples there is no paired test, and only intervals that don't overlap tell."""
        if (better, worse) in self.p_values:
            return self.p_values[better, worse] < statistics.SIGNIFICANT
        return self.standings[better].interval[0] > self.standings[worse].interval[1]


def make_boards(entries: Iterable[Entry], counts: Mapping[str, LabelCounts]) -> list[Board]:
    """The groups' boards, largest first, then one for each task and data signature."""
    repeats: dict[tuple[Column, str, str], list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.recency):
        repeats[(entry.task, entry.signature.data), entry.file.model, entry.signature.protocol].append(entry)
    systems = _systems([runs[-1] for runs in repeats.values()])
    by_column: dict[Column, list[Standing]] = defaultdict(list)
    for (column, _, _), runs in progress(repeats.items(), "Reading samples"):
        samples = read_samples(
            runs[-1], None if runs[-1].spec.made_up else counts.get(runs[-1].spec.level or "")
        )
        by_column[column].append(
            Standing(systems[runs[-1]], runs[-1:], [samples] if samples else None, len(runs))
        )
    tasks = [Board(column[0], [column], standings) for column, standings in sorted(by_column.items())]
    return [board.rank() for board in progress([*_group_boards(by_column), *tasks], "Testing")]


def _systems(entries: Sequence[Entry]) -> dict[Entry, System]:
    systems = {entry: System.of(entry) for entry in entries}
    alike = Counter((system.model, system.chosen) for system in set(systems.values()))
    return {entry: replace(one, has_twin=alike[one.model, one.chosen] > 1) for entry, one in systems.items()}


def _group_boards(by_column: Mapping[Column, list[Standing]]) -> list[Board]:
    """Every set of a group's tasks that some system has run gets a board, with all systems that have it."""
    latest: dict[System, dict[Column, Standing]] = defaultdict(dict)
    for column, standing in sorted(
        ((column, standing) for column, standings in by_column.items() for standing in standings),
        key=lambda pair: pair[1].entries[0].recency,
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
    return sorted(boards.values(), key=lambda board: (-len(board.columns), board.name, board.columns))


def _groups() -> Iterator[tuple[str, set[str]]]:
    """A group with several headline metrics is one group for each, since they are never averaged together."""
    for name, config in catalog.index().items():
        if "aggregate_metric_list" in config:
            by_metric = defaultdict(set)
            for leaf in catalog.resolve([name]):
                by_metric[leaf["metric_list"][0]["metric"]].add(leaf["task"])
            yield from ((name, members) for members in by_metric.values())


def _column_sets(has: Mapping[Column, Standing], members: set[str]) -> Iterator[tuple[Column, ...]]:
    """Whole tasks go together, and so do the subsets of one run."""
    sets: dict[object, dict[str, Column]] = defaultdict(dict)
    for column, standing in has.items():
        (entry,) = standing.entries
        if column[0] in members:
            sets[entry.file if entry.signature.is_subset else None, entry.record["split"]][column[0]] = column
    return (tuple(sorted(columns.values())) for columns in sets.values() if len(columns) > 1)


def _joined(system: System, parts: Sequence[Standing]) -> Standing:
    samples = [part.samples[0] for part in parts if part.samples]
    return Standing(
        system, [part.entries[0] for part in parts], samples if len(samples) == len(parts) else None
    )


def _interval(standing: Standing) -> statistics.Interval:
    """From the results file alone. The mean of the errors holds however the tasks are correlated."""
    metric = standing.entries[0].kind.headline
    errors = [entry.scores.get(f"{metric}_stderr", 0) for entry in standing.entries]
    if not all(errors) or (metric == "acc" and len(errors) == 1):
        return statistics.wilson(standing.score, min(entry.size for entry in standing.entries))
    return statistics.normal(standing.score, fmean(errors))
