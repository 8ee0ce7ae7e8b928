"""Chooses the pool and the test set. Candidates wait in a database on disk, so memory stays bounded."""

import sqlite3
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lm_eval_legal.messages import progress_bar
from lm_eval_legal.text import digest

_LEAST_POOL = 3


class Candidate(NamedTuple):
    row: int
    id: str
    # Equal for texts that differ only in case or spacing.
    text_key: str
    gold_key: str
    # Empty where the gold is not a class.
    label: str
    year: int | None


@dataclass(frozen=True)
class Sampling:
    size: int = 1000
    pool_size: int = 10
    balance: bool = True
    spread_years: bool = True
    deduplicate: bool = True
    seed: int = 0


class Choice(NamedTuple):
    test: list[Candidate]
    pool: list[Candidate]
    dropped: dict[str, int]


def choose(candidates: Iterable[Candidate], sampling: Sampling, scratch: Path) -> Choice:
    """Depends on the rows and the seed, not on the order of the rows."""
    with closing(sqlite3.connect(scratch)) as database, ExitStack() as later:
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE seen (row, id, text_key, gold_key, label, year, lot)"
        )
        lots = ((*one, digest(f"{sampling.seed} {one.text_key}")) for one in candidates)
        database.executemany("INSERT INTO seen VALUES (?, ?, ?, ?, ?, ?, ?)", lots)
        bar = later.enter_context(progress_bar("Sampling", unit="M steps"))
        # A true result would abort the query.
        database.set_progress_handler(lambda: bar.update() and None, 1_000_000)
        # With min(), SQLite takes the other columns from the row that has the minimum.
        database.execute(
            "CREATE TABLE texts AS SELECT row, min(id) AS id, text_key, gold_key, label, year, lot, count(*) AS copies,"
            " count(DISTINCT gold_key) AS golds FROM seen GROUP BY text_key"
        )
        seen, repeats, conflicts = database.execute(
            "SELECT total(copies), total((copies - 1) * (golds = 1)), total(copies * (golds > 1)) FROM texts"
        ).fetchone()
        dropped = (
            {"duplicate text": int(repeats), "same text with another label": int(conflicts)}
            if sampling.deduplicate
            else {}
        )
        usable = int(seen) - sum(dropped.values())
        year = "year" if sampling.spread_years else "0"

        def in_turns(rows: str, label: str, skip: int, count: int) -> list[Candidate]:
            """Draws rows so that the labels take turns, and within a label so do the years."""
            query = f"""
                SELECT row, id, text_key, gold_key, label, year FROM (
                    SELECT *, row_number() OVER (PARTITION BY {label} ORDER BY in_year, lot, id) AS turn FROM (
                        SELECT *, row_number() OVER (PARTITION BY {label}, {year} ORDER BY lot, id) AS in_year
                        FROM {rows}))
                WHERE turn > ? ORDER BY turn, lot, id LIMIT ?"""
            return [Candidate(*row) for row in database.execute(query, (skip, count))]

        unique = "texts WHERE golds = 1"
        # The first row of each label is left for the test set.
        pool = in_turns(unique, "label", 1, min(sampling.pool_size, max(_LEAST_POOL, usable // 5)))
        database.execute("CREATE TABLE pool (text_key PRIMARY KEY)")
        database.executemany("INSERT INTO pool VALUES (?)", [(one.text_key,) for one in pool])
        rest = f"{unique if sampling.deduplicate else 'seen WHERE 1'} AND text_key NOT IN pool"
        test = in_turns(rest, "label" if sampling.balance else "''", 0, sampling.size)
    return Choice(test, pool, dropped | {"not sampled": usable - len(test) - len(pool)})
