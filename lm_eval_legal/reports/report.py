"""Puts a report together, as tables for people and as data for programs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import structs

from lm_eval_legal.messages import LegalError, log, progress
from lm_eval_legal.reports import leaderboards
from lm_eval_legal.reports.analyses import analyses
from lm_eval_legal.reports.checkpoints import checkpoints
from lm_eval_legal.reports.compare import Board, Standing, make_boards
from lm_eval_legal.reports.details import details, label_scores
from lm_eval_legal.reports.examining import examine
from lm_eval_legal.reports.load import harness_runs, nothing_found, tell_namesakes_apart
from lm_eval_legal.reports.overview import main_boards, overview
from lm_eval_legal.reports.reference import Reference
from lm_eval_legal.reports.samples import training_counts
from lm_eval_legal.reports.submission import submitted_runs
from lm_eval_legal.reports.tables import Question, Section, Table
from lm_eval_legal.scoring.metrics import in_unit

REPORT_FORMAT = 1
LEGEND = (
    "Scores are in percent, except for bpb. "
    "A model's rank is one more than the number of models that beat it in a paired test "
    "(p < 0.05, not corrected for the number of pairs), and = marks a tie. "
    "Only scores on the same documents share a table."
)


@dataclass(frozen=True)
class Report:
    boards: list[Board]

    @classmethod
    def of(cls, paths: Sequence[Path], label_bands: bool, data_dir: Path | None) -> "Report":
        if not (runs := harness_runs(paths) + submitted_runs(paths)):
            raise nothing_found(paths)
        results = [result for run in tell_namesakes_apart(runs) for result in run.results]
        scored = [result for result in results if result.headline in result.scores]
        if not scored:
            raise LegalError(
                "These runs have replies but no scores. Run `lm-eval-legal rescore` on them first."
            )
        if len(scored) < len(results):
            log.warning(
                f"Leaving out {len(results) - len(scored)} tasks without scores; `rescore` gives them some."
            )
        counts = training_counts(scored, label_bands, data_dir)
        return cls(make_boards(examine(scored, Reference(data_dir), counts)))

    @cached_property
    def sections(self) -> list[Section]:
        groups = [board for board in self.boards if board.group_size]
        tasks = [board for board in self.boards if not board.group_size]
        grouped = {
            (column, standing.system)
            for board in groups
            for column in board.columns
            for standing in board.everyone
        }
        alone = [
            board
            for board in tasks
            if any((board.columns[0], one.system) not in grouped for one in board.everyone)
        ]
        headline = sorted(groups + alone, key=leaderboards.importance)
        main = main_boards(self.boards)
        sections = [
            overview(main),
            checkpoints(self.boards, main),
            Section(Question.WHERE, "Heat maps", list(leaderboards.heat_maps(self.boards))),
            Section(Question.WHERE, "Leaderboards", list(map(leaderboards.leaderboard, headline))),
            Section(
                Question.WHERE,
                "Is the difference real?",
                list(map(leaderboards.pairs, headline)),
                is_folded=True,
            ),
            analyses(self.boards, headline),
            *map(details, progress(tasks, "Making tables")),
        ]
        filled = [
            replace(section, tables=[table for table in section.tables if table.rows]) for section in sections
        ]
        return [section for section in filled if section.tables]

    def data(self) -> dict[str, Any]:
        tables = {section.title: section.tables for section in self.sections}
        return {
            "format": REPORT_FORMAT,
            "unit": "percent",
            "boards": list(map(_board_data, self.boards)),
            "overview": _as_data(tables["Overview"]),
            "checkpoints": _as_data(tables.get("Checkpoints", [])),
            "analyses": _as_data(tables.get("Analyses", [])),
        }


def _as_data(tables: Sequence[Table]) -> dict[str, list[dict[str, str]]]:
    return {
        table.title: [dict(zip(table.header, map(str, row), strict=True)) for row in table.rows]
        for table in tables
    }


def rounded(metric: str, value: float) -> float:
    return round(in_unit(metric, value), 6)


def _board_data(board: Board) -> dict[str, Any]:
    return {
        "name": board.name,
        "title": leaderboards.title(board),
        "metric": board.metric,
        "data": {task: str(data) for task, data in board.columns},
        "documents": sum(result.size for result in board.results),
        "baseline": rounded(board.metric, board.baseline),
        "baseline_name": board.baseline_name,
        "published_with_other_prompts": leaderboards.published(board),
        "standings": [standing_data(standing) | _sample_data(standing, board) for standing in board.everyone],
        "pairs": [
            {"a": a, "b": b, "p": p, "tie": not board.differ(a, b)} for (a, b), p in board.p_values.items()
        ],
    }


def standing_data(standing: Standing) -> dict[str, Any]:
    metric = standing.results[0].headline
    shared = [
        name
        for name in standing.results[0].scores
        if all(name in result.scores for result in standing.results)
    ]
    return {
        "model": standing.system.model,
        "protocol": standing.protocol,
        "score": rounded(metric, standing.score),
        "interval": [rounded(metric, end) for end in standing.interval],
        "metrics": {
            name: rounded(name, standing.mean(name)) for name in shared if not name.endswith("_stderr")
        },
        "signatures": {result.task: result.signature for result in standing.results},
    }


def _sample_data(standing: Standing, board: Board) -> dict[str, Any]:
    data: dict[str, Any] = {
        "rank": standing.rank or None,
        "tied": standing.tied,
        "remarks": leaderboards.remarks(standing),
        "contradictions": standing.contradictions,
        "cost": structs.asdict(standing.cost),
    }
    if standing.samples and not board.group_size:
        (samples,) = standing.samples
        data["label_f1"] = {
            label: rounded("f1", scores["f1"]) for label, scores in label_scores(samples).items()
        }
        data["confusion"] = [
            {"gold": gold, "answer": answer, "count": n} for (gold, answer), n in samples.confusion.items()
        ]
        data["worst"] = [bad | {"score": rounded(board.metric, bad["score"])} for bad in samples.worst]
    return data
