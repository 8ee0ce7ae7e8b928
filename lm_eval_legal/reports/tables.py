"""What a report is made of. All strings are plain text; each format escapes them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from lm_eval_legal.scoring.metrics import BPB, written
from lm_eval_legal.scoring.statistics import Interval

_MOST_COLUMNS = 12


@dataclass(frozen=True)
class Value:
    text: str
    # From 0 to 1: how strongly a heat map colours it.
    shade: float | None = None
    # Interval and baseline, for a format that can draw them.
    bar: tuple[float, float, float] | None = None
    # The view of the page's documents that explains it.
    view: dict[str, str] | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str | Value]]
    note: str = ""
    # Rows that are no run of the user's: baselines and published figures.
    references: list[list[str | Value]] = field(default_factory=list)

    @property
    def all_rows(self) -> list[Sequence[str | Value]]:
        return [self.header, *self.rows, *self.references]

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Value) for row in self.rows)

    def blocks(self, columns: int) -> Iterator["Table"]:
        """Splits a table that is too wide for a page. Each part has the first two columns again."""
        step = columns if len(self.header) > _MOST_COLUMNS else len(self.header)
        for start in range(2, max(3, len(self.header)), step):
            rows, references = (
                [row[:2] + row[start : start + step] for row in part] for part in (self.rows, self.references)
            )
            yield replace(
                self,
                header=self.header[:2] + self.header[start : start + step],
                rows=rows,
                references=references,
            )


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    metric: str
    # x and the score of each series' points.
    series: dict[str, list[tuple[float, float]]]
    log_x: bool = False
    baseline: float | None = None
    # The interval of each point. A chart that has them joins each series' points with a line.
    intervals: dict[str, list[Interval]] = field(default_factory=dict)


class Question(Enum):
    """What a reader wants to know, in the report's order."""

    WHICH = "Which model should I take?"
    WHERE = "Where is it weak?"
    WHY = "Why?"


@dataclass(frozen=True)
class Section:
    question: Question
    title: str
    tables: list[Table]
    charts: list[Chart] = field(default_factory=list)
    # A page shows only its title until it is opened.
    is_folded: bool = False


def figure(metric: str, value: float, signed: bool = False) -> Value:
    return Value(written(metric, value, signed))


def percent(share: float) -> Value:
    return figure("", share)


def span(metric: str, interval: Interval) -> str:
    return " to ".join(written(metric, end) for end in interval)


def unit_of(metric: str) -> str:
    return "bits per byte, where lower is better" if metric == BPB else "percent"


def with_numbers(names: Sequence[str]) -> list[str]:
    """Numbers the names that occur more than once."""
    return [
        f"{name}, data {names[: place + 1].count(name)}" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]
