"""Decides which scores share a ranking, and ranks them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from lm_eval_legal import catalog
from lm_eval_legal.messages import progress
from lm_eval_legal.protocol.record import Cost
from lm_eval_legal.protocol.settings import TaskSpec
from lm_eval_legal.protocol.task import Task
from lm_eval_legal.reports.runs import Result
from lm_eval_legal.reports.samples import Samples
from lm_eval_legal.reports.systems import Column, System, column_of, systems_of
from lm_eval_legal.scoring import statistics
from lm_eval_legal.scoring.metrics import BPB, direction, rule_names


@dataclass
class Standing:
    """One system on a board, with a result for each of the board's tasks."""

    system: System
    results: list[Result]
    repeats: int = 1
    rank: int = 0
    tied: bool = False
    interval: statistics.Interval = (0, 1)

    def __str__(self) -> str:
        return ", ".join(self.names)

    @cached_property
    def samples(self) -> list[Samples] | None:
        samples = [result.samples for result in self.results if result.samples]
        return samples if len(samples) == len(self.results) and not self.contradictions else None

    @property
    def contradictions(self) -> list[str]:
        return [
            f"{result.task}: {reason}" if len(self.results) > 1 else reason
            for result in self.results
            for reason in result.contradictions
        ]

    @property
    def baseline(self) -> float:
        """The baseline on the text that this system read, which masking and cutting change."""
        return fmean(result.record.baseline for result in self.results)

    @property
    def cost(self) -> Cost:
        return Cost.total([result.record.cost for result in self.results])

    def mean(self, metric: str) -> float:
        return fmean(result.scores[metric] for result in self.results)

    @property
    def score(self) -> float:
        return self.mean(self.results[0].headline)

    @property
    def margin(self) -> float:
        """How much better than the baseline the score is."""
        return direction(self.results[0].headline) * (self.score - self.baseline)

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
    # How the documents differ from the benchmark's test set, or the version from the current one.
    remarks: tuple[str, ...]
    # The number of tasks in the whole group; None for a single task.
    group_size: int | None = None
    p_values: dict[tuple[int, int], float] = field(default_factory=dict)
    # Those whose samples contradict their score.
    unranked: list[Standing] = field(default_factory=list)

    @property
    def everyone(self) -> list[Standing]:
        return self.standings + self.unranked

    @property
    def results(self) -> list[Result]:
        return self._with_best_baseline.results

    @property
    def kind(self) -> type[Task]:
        return self.results[0].kind

    @property
    def metric(self) -> str:
        return self.everyone[0].results[0].headline

    @property
    def baseline(self) -> float:
        return self._with_best_baseline.baseline

    @cached_property
    def _with_best_baseline(self) -> Standing:
        return max(
            self.standings or self.unranked, key=lambda standing: direction(self.metric) * standing.baseline
        )

    @property
    def is_subset(self) -> bool:
        return any(data.is_subset for _, data in self.columns)

    @property
    def is_official(self) -> bool:
        """Whether the documents are the whole of the benchmark's test set."""
        is_declared = all(catalog.declared(task) for task, _ in self.columns)
        return is_declared and not self.is_subset and not set(self.remarks) - set(_version(self.results[0]))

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
        everyone = sorted(
            self.standings, key=lambda standing: (-direction(self.metric) * standing.score, standing.system)
        )
        self.standings = [standing for standing in everyone if not standing.contradictions]
        self.unranked = [standing for standing in everyone if standing.contradictions]
        sampled = [place for place, standing in enumerate(self.standings) if standing.samples]
        for standing in everyone:
            standing.interval = _interval(standing)
        if self.design:
            values = [self.standings[place].values for place in sampled]
            self.p_values = {
                (sampled[a], sampled[b]): p for (a, b), p in self.design.p_values(values).items()
            }
            for place, interval in zip(sampled, self.design.intervals(values, self.metric), strict=True):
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
        lower, higher = sorted(self.standings[place].interval for place in (better, worse))
        return higher[0] > lower[1]


def make_boards(results: Sequence[Result]) -> list[Board]:
    """Gives the groups' boards, largest first, then one for each task and data signature."""
    systems = systems_of(results)
    by_column: dict[Column, dict[System, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in sorted(results, key=lambda result: result.recency):
        by_column[column_of(result)][systems[result]].append(result)
    tasks = {column: _task_board(column, repeats) for column, repeats in by_column.items()}
    boards = [*_group_boards(tasks, systems), *sorted(tasks.values(), key=_order)]
    return [board.rank() for board in progress(boards, "Testing")]


def _task_board(column: Column, repeats: Mapping[System, list[Result]]) -> Board:
    """Makes a task's board from the latest run of each system."""
    latest = [runs[-1] for runs in repeats.values()]
    # A submission that is not verified may claim the signature of other documents.
    by_trust = sorted(latest, key=lambda result: result.is_unverified)
    ids = next((result.samples.ids for result in by_trust if result.samples), None)
    standings = []
    for result, (system, runs) in zip(latest, repeats.items(), strict=True):
        if result.samples and result.samples.ids != ids:
            result = replace(result, contradictions=("its documents are not those of its signature",))
        standings.append(Standing(system, [result], len({one.run.date for one in runs})))
    # Equal hashes mean equal documents, so a copy of the official data is the official data.
    remarks = min((result.data_remarks for result in latest), key=len)
    return Board(column[0], [column], standings, (*remarks, *_version(latest[0])))


def _version(result: Result) -> list[str]:
    data = result.record.data
    if data.scored_by:
        return [f"version {data.version}, scored by version {data.scored_by}"]
    return [] if data.version == result.kind.version else [f"version {data.version}"]


def _group_boards(tasks: Mapping[Column, Board], systems: Mapping[Result, System]) -> list[Board]:
    """Makes a board for each set of a group's tasks that some system has run, with all that have it.

    Only tasks with the same remarks go together, so a user's own data never joins the benchmark's.
    """
    latest: dict[System, dict[Column, Result]] = defaultdict(dict)
    for column, board in tasks.items():
        for standing in board.standings:
            latest[standing.system][column] = standing.results[0]
    alike: dict[tuple[System, tuple[str, ...]], list[Result]] = defaultdict(list)
    for result in sorted(systems, key=lambda result: result.recency):
        alike[systems[result], tasks[column_of(result)].remarks].append(result)
    boards: dict[tuple[Column, ...], Board] = {}
    for group, members in sorted(_groups(), key=lambda group: len(group[1])):
        for (_, remarks), results in alike.items():
            for columns in _column_sets([result for result in results if result.task in members]):
                if columns not in boards:
                    standings = [
                        Standing(system, [has[column] for column in columns])
                        for system, has in latest.items()
                        if has.keys() >= set(columns)
                    ]
                    boards[columns] = Board(group, list(columns), standings, remarks, len(members))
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


def _column_sets(results: Sequence[Result]) -> list[tuple[Column, ...]]:
    """Gives the sets that one system's results make: its whole tasks, its subsets, and those of each run.

    A run with --limit scores its small tasks whole, and they stay with its subsets.
    """
    limited = {result.run for result in results if result.record.data.is_subset}
    sets = {
        _latest_columns(result for result in results if not result.record.data.is_subset),
        _latest_columns(result for result in results if result.run in limited),
        *(_latest_columns(one for one in results if one.run is run) for run in {one.run for one in results}),
    }
    return [one for one in sets if len(one) > 1 and not any(set(one) < set(other) for other in sets)]


def _latest_columns(results: Iterable[Result]) -> tuple[Column, ...]:
    by_task = {result.task: column_of(result) for result in results}
    return tuple(by_task[task] for task in sorted(by_task))


def _interval(standing: Standing) -> statistics.Interval:
    """Gives an interval without samples. The mean of the errors holds however the tasks are correlated."""
    stated = [result.stated_interval for result in standing.results if result.stated_interval]
    if len(stated) == len(standing.results):
        return fmean(low for low, _ in stated), fmean(high for _, high in stated)
    kind, metric = standing.results[0].kind, standing.results[0].headline
    errors = [result.scores.get(f"{metric}_stderr", 0) for result in standing.results]
    if metric != BPB and (not all(errors) or (kind.has_classes and len(errors) == 1)):
        return statistics.wilson(
            min(max(standing.score, 0), 1), min(result.size for result in standing.results)
        )
    return statistics.normal(standing.score, fmean(errors), metric)
