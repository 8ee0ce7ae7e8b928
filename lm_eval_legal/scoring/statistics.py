"""Intervals and paired tests for a mean over tasks. The unit is a law or a decision, in however many tasks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from math import sqrt

import numpy as np
from scipy import stats

from lm_eval_legal.scoring.metrics import BPB

Interval = tuple[float, float]
# The scores of one system, with an array for each task.
Values = Sequence[np.ndarray]
SIGNIFICANT = 0.05
_TOLERANCE = 1e-6
_DRAWS, _BATCH = 2000, 200
# The same in every report and export, so that a score keeps its interval.
_SEED = 0


class Design:
    """Which unit each document of each task belongs to. Translations of a law are one unit."""

    def __init__(self, units_by_task: Sequence[Sequence[str]]) -> None:
        names = sorted(set().union(*units_by_task))
        place = {name: index for index, name in enumerate(names)}
        self.units = len(names)
        self._places = [np.array([place[name] for name in units]) for units in units_by_task]

    def intervals(self, systems: Sequence[Values], metric: str) -> list[Interval]:
        """Gives each system's 95% interval: Wilson's for one accuracy, and otherwise the bootstrap's."""
        if metric == BPB:
            return self.bootstrap(systems)
        intervals = []
        for values, (low, high) in zip(systems, self.bootstrap(systems), strict=True):
            is_accuracy = len(values) == 1 and np.isin(values[0], (0, 1)).all()
            # Equal values are no proof of certainty.
            is_constant = high - low < _TOLERANCE
            intervals.append(wilson(_mean(values), self.units) if is_accuracy or is_constant else (low, high))
        return intervals

    def bootstrap(self, systems: Sequence[Values]) -> list[Interval]:
        """Gives the 95% percentile interval of each system's mean, drawing whole units."""
        means = list(map(_mean, systems))
        if self.units < 2:
            return [(mean, mean) for mean in means]
        sums = np.stack([self._by_unit(values) for values in systems])
        present = self._by_unit([np.ones(len(task)) for task in systems[0]])
        task_means = np.array([[[task.mean() for task in values]] for values in systems])

        def statistic(draws: np.ndarray, axis: int) -> np.ndarray:
            copies = np.array(
                [np.bincount(draw.astype(int), minlength=self.units) for draw in draws], np.float32
            )
            sizes = copies @ present
            # A small task may be missing from a draw altogether.
            return np.where(sizes > 0, copies @ sums / np.maximum(sizes, 1), task_means).mean(axis=-1)

        lows, highs = stats.bootstrap(
            [np.arange(self.units)],
            statistic,
            n_resamples=_DRAWS,
            batch=_BATCH,
            method="percentile",
            rng=np.random.default_rng(_SEED),
        ).confidence_interval
        return [
            (min(float(low), mean), max(float(high), mean))
            for low, high, mean in zip(lows, highs, means, strict=True)
        ]

    def p_values(self, systems: Sequence[Values]) -> dict[tuple[int, int], float]:
        """Tests each pair of systems: how often swapping their results on random units gives as large a gap.

        This is scipy's paired `permutation_test`, which took 0.64 s for 10 systems on 5,000 units; this takes 0.02 s.
        """
        shares = [self._by_unit([task / len(task) for task in values]).mean(axis=1) for values in systems]
        signs = np.random.default_rng(_SEED).integers(2, size=(_DRAWS, self.units), dtype=np.int8) * 2 - 1
        swapped, observed = (signs @ np.transpose(shares)).T, np.sum(shares, axis=1)
        p_values = {}
        for one, other in combinations(range(len(systems)), 2):
            is_as_large = (
                abs(swapped[one] - swapped[other]) >= abs(observed[one] - observed[other]) - _TOLERANCE
            )
            p_values[one, other] = float(is_as_large.sum() + 1) / (_DRAWS + 1)
        return p_values

    def _by_unit(self, values: Values) -> np.ndarray:
        table = np.zeros((self.units, len(values)), np.float32)
        for column, (places, task) in enumerate(zip(self._places, values, strict=True)):
            table[places, column] = task
        return table


def error_of_mean(
    errors: Sequence[float], weights: Sequence[float], values: Sequence[Mapping[str, float]]
) -> float:
    """Gives the standard error of a weighted mean of tasks, from each task's error and its values by unit.

    Tasks that share units err together. A task whose values are not given is taken to be independent.
    """
    by_unit: dict[str, float] = defaultdict(float)
    variance = 0.0
    for error, weight, task in zip(errors, weights, values, strict=True):
        share, size = weight / sum(weights), len(task)
        if size < 2:
            variance += (share * error) ** 2
            continue
        mean = sum(task.values()) / size
        for unit, value in task.items():
            by_unit[unit] += share * (value - mean) / sqrt(size * (size - 1))
    return sqrt(variance + sum(deviation**2 for deviation in by_unit.values()))


def wilson(share: float, size: int) -> Interval:
    low, high = stats.binomtest(round(share * size), size).proportion_ci(method="wilson")
    return min(share, float(low)), max(share, float(high))


def normal(mean: float, error: float, metric: str) -> Interval:
    margin = float(stats.norm.ppf(1 - SIGNIFICANT / 2)) * error
    return max(0, mean - margin), mean + margin if metric == BPB else min(1, mean + margin)


def _mean(values: Values) -> float:
    return float(np.mean([task.mean() for task in values]))
