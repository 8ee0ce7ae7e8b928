"""What a task's YAML declares. The keys stand outside `metadata`, which a user's suite replaces whole."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.registries import Cell
from lm_eval_legal.multieurlex.labels import LEVELS
from lm_eval_legal.multieurlex.wording import LANGUAGES
from lm_eval_legal.protocol.settings import PREFIX


@dataclass(frozen=True)
class TaskSpec:
    name: str
    # MultiEURLEX.
    level: str | None = None
    language: str | None = None
    # Multi-Legal-Bench.
    cell: str | None = None
    examples_from: str | None = None
    instruction: str | None = None
    # Score only this many documents, chosen by a hash of the id.
    keep: int | None = None
    # Which of the successive sets of that many, from 0.
    part: int = 0
    # Read the made-up documents inside the package.
    made_up: bool = False

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "TaskSpec":
        valid = [PREFIX + field.name for field in fields(cls)][1:]
        declared = {key: value for key, value in config.items() if key.startswith(PREFIX)}
        if unknown := [key for key in declared if key not in valid]:
            raise LegalError(
                f"The YAML of {config['task']} has the unknown key {unknown[0]}. Settings go under `metadata:`; "
                f"the keys beside it are {', '.join(valid)}."
            )
        spec = cls(config["task"], **{key.removeprefix(PREFIX): value for key, value in declared.items()})
        spec._check_types()
        if not spec.cell and (spec.level not in LEVELS or spec.language not in LANGUAGES):
            raise LegalError(
                f"The YAML of {spec.name} needs legal_cell, or legal_level ({', '.join(LEVELS)}) "
                f"and legal_language ({', '.join(LANGUAGES)})."
            )
        return spec

    def _check_types(self) -> None:
        def refuse(key: str, wanted: str) -> LegalError:
            return LegalError(f"{PREFIX}{key} of {self.name} cannot be {getattr(self, key)!r}. Use {wanted}.")

        if self.keep is not None and (type(self.keep) is not int or self.keep < 1):
            raise refuse("keep", "a whole number of documents, from 1")
        if type(self.part) is not int or self.part < 0:
            raise refuse("part", "a whole number from 0")
        if not isinstance(self.made_up, bool):
            raise refuse("made_up", "true or false")
        for key in ("level", "language", "cell", "examples_from", "instruction"):
            if not isinstance(getattr(self, key), str | None):
                raise refuse(key, "a text")

    def unit(self, document_id: str) -> str:
        """What a document is a copy of, in whichever task. Translations share a law, and cells a decision."""
        # Two registries may use the same ids.
        return f"{Cell.named(self.cell).country}:{document_id}" if self.cell else document_id
