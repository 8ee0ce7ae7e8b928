"""What the tasks of Multi-Legal-Bench share: a cell, its examples and its wording."""

from dataclasses import replace

from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb import registries
from lm_eval_legal.mlb.cells import CellData, load_cell
from lm_eval_legal.mlb.registries import Cell
from lm_eval_legal.protocol.settings import Settings
from lm_eval_legal.tasks.base import Task
from lm_eval_legal.tasks.spec import TaskSpec


class DecisionTask(Task):
    def __init__(self, spec: TaskSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        assert spec.cell
        self.cell = Cell.named(spec.cell)
        data = self._load(self.cell)
        self.origin = data.origin
        self.labels = {label: label for label in data.labels}
        self._set_documents(
            [replace(one, text=self.cut(one, self.max_chars)) for one in data.test], data.left_out
        )
        self._example_cell = Cell.named(spec.examples_from or spec.cell)
        self._pool = self._load(self._example_cell).pool if spec.examples_from else data.pool
        self._wording = registries.wording(
            self.cell, settings.prompt_lang == "en" or bool(spec.examples_from)
        )
        self._question = spec.instruction or self._wording["instructions"].get(self.cell.task)
        if not self._question:
            raise LegalError(
                f"The pack has no instruction for {self.cell}. Add legal_instruction to its YAML."
            )

    def _load(self, cell: Cell) -> CellData:
        return load_cell(cell, self.settings.data_dir, self.settings.source.get(str(cell)))
