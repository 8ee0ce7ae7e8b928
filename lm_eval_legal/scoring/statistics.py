"""Intervals and paired tests for a mean over tasks. The unit is a law or a decision, in however many tasks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from math import sqrt

import numpy as np

Interval = tuple[float, float]
SIGNIFICANT = 0.05
_DRAWS, _CHUNK = 2000, 250
_Z = 1.959964


class Design:
    """Which unit each document of each task belongs to. Translations of a law are one unit."""

    def __init__(self, units_by_task: Sequence[Sequence[str]]) -> None:
        names = sorted(set().union(*units_by_task))
        place = {name: index for index, name in enumerate(names)}
        self.units = len(names)
        self._places = [np.array([place[name] for name in units]) for units in units_by_task]

    def interval(self, values: Sequence[np.ndarray], of_differences: bool = False) -> Interval:
        """95%, by the percentile bootstrap over units. A single accuracy gets Wilson's."""
        mean = float(np.mean([task.mean() for task in values]))
        if not of_differences and len(values) == 1 and np.isin(values[0], (0, 1)).all():
            return wilson(mean, self.units)
        sums, present = self._by_unit(values), self._by_unit([np.ones(len(task)) for task in values])
        draws = []
        for weights in _chunks(_resamples(self.units)):
            sizes = weights @ present
            # A small task may be missing from a resample altogether.
            means = np.where(
                sizes > 0, weights @ sums / np.maximum(sizes, 1), [task.mean() for task in values]
            )
            draws.append(means.mean(axis=1))
        low, high = np.quantile(np.concatenate(draws), [0.025, 0.975])
        if high - low < 1e-6 and not of_differences:
            return wilson(mean, self.units)  # Equal values are no proof of certainty.
        return min(float(low), mean), max(float(high), mean)

    def p_values(self, systems: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
        """For each pair, two-sided: how often swapping their results on random units gives as large a gap."""
        shares = np.stack(
            [self._by_unit([task / len(task) for task in values]).mean(axis=1) for values in systems], axis=1
        )
        flipped = np.concatenate([signs @ shares for signs in _chunks(_signs(self.units))])
        observed = shares.sum(axis=0)
        as_large = [
            (abs(flipped - flipped[:, [one]]) >= abs(observed - observed[one]) - 1e-6).sum(axis=0)
            for one in range(len(systems))
        ]
        return (np.array(as_large) + 1) / (_DRAWS + 1)

    def _by_unit(self, values: Sequence[np.ndarray]) -> np.ndarray:
        table = np.zeros((self.units, len(values)), np.float32)
        for column, (places, task) in enumerate(zip(self._places, values, strict=True)):
            table[places, column] = task
        return table


def error_of_mean(
    errors: Sequence[float], weights: Sequence[float], values: Sequence[Mapping[str, float]]
) -> float:
    """The standard error of a weighted mean of tasks, from each task's error and its values by unit.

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
    centre = share + _Z**2 / (2 * size)
    spread = _Z * sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2))
    scale = 1 + _Z**2 / size
    return max(0, min(share, (centre - spread) / scale)), min(1, max(share, (centre + spread) / scale))


def normal(mean: float, error: float) -> Interval:
    return max(0, mean - _Z * error), min(1, mean + _Z * error)


# Seeded, so that a score has the same interval in every report and export.
@lru_cache(maxsize=2)
def _resamples(units: int) -> np.ndarray:
    generator = np.random.default_rng(0)
    return np.stack(
        [
            np.bincount(generator.integers(units, size=units), minlength=units).astype(np.int8)
            for _ in range(_DRAWS)
        ]
    )


@lru_cache(maxsize=2)
def _signs(units: int) -> np.ndarray:
    return np.random.default_rng(0).integers(2, size=(_DRAWS, units), dtype=np.int8) * 2 - 1


def _chunks(draws: np.ndarray) -> Iterator[np.ndarray]:
    return (draws[start : start + _CHUNK].astype(np.float32) for start in range(0, _DRAWS, _CHUNK))
