"""From a task's declaration to its documents, and to its scorer."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from lm_eval_legal.documents import MADE_UP, Origin
from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.registries import EXTRACTION_TASK, Cell
from lm_eval_legal.multieurlex.labels import LEVELS
from lm_eval_legal.multieurlex.wording import WORDING
from lm_eval_legal.protocol.settings import Settings
from lm_eval_legal.scoring.classification import ClassificationScorer
from lm_eval_legal.scoring.extraction import ExtractionScorer
from lm_eval_legal.scoring.ranking import RankingScorer
from lm_eval_legal.tasks import catalog
from lm_eval_legal.tasks.base import Scorer, Task
from lm_eval_legal.tasks.classification import ClassificationTask
from lm_eval_legal.tasks.extraction import ExtractionTask
from lm_eval_legal.tasks.ranking import RankingTask
from lm_eval_legal.tasks.spec import TaskSpec

_MADE_UP_DATA = Path(__file__).parents[1] / "sample"


def kind_of(spec: TaskSpec) -> type[Task]:
    if not spec.cell:
        return RankingTask
    return ExtractionTask if Cell.named(spec.cell).task == EXTRACTION_TASK else ClassificationTask


def load_task(spec: TaskSpec, settings: Settings) -> Task:
    for cell in settings.source:
        if cell != spec.cell and f"mlb_{cell}" not in _cell_tasks():
            raise LegalError(f"legal_source names the unknown cell {cell}. Use {', '.join(_cell_tasks())}.")
    if not spec.made_up:
        return kind_of(spec)(spec, settings)
    task = kind_of(spec)(spec, replace(settings, data_dir=_MADE_UP_DATA, split="test", source={}))
    task.origin = Origin(False, MADE_UP)
    return task


def make_scorer(spec: TaskSpec, labels: Mapping[str, str], instruction: str) -> Scorer:
    """Takes only what a results file records, so that replies can be scored again without the data."""
    if not spec.cell:
        cue = WORDING[str(spec.language)].closing(LEVELS[str(spec.level)])
        return RankingScorer(labels, instruction, str(spec.language), cue)
    cell = Cell.named(spec.cell)
    if cell.task == EXTRACTION_TASK:
        return ExtractionScorer(cell.country, instruction)
    return ClassificationScorer(cell, list(labels), instruction)


def _cell_tasks() -> list[str]:
    return [name for name, config in catalog.index().items() if name == f"mlb_{config.get('legal_cell')}"]
