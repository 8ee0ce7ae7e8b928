"""The note that `train` leaves in a model's folder: what it was trained on, and how."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lm_eval_legal.files import read_json
from lm_eval_legal.messages import LegalError
from lm_eval_legal.writing import replacing

NOTE_FILE = "legal_training.json"
NOTE_FORMAT = 1


@dataclass(frozen=True)
class TrainingNote:
    method: str
    level: str
    languages: list[str]
    # Every label of the level, in the model's order, with the number of training laws that have it.
    label_counts: dict[str, int]
    dev_mrp: float
    options: dict[str, Any]
    format: int = NOTE_FORMAT

    @classmethod
    def read(cls, folder: object) -> "TrainingNote | None":
        """None for anything but a folder that `train` has finished."""
        if not isinstance(folder, str | Path) or not (path := Path(folder, NOTE_FILE)).is_file():
            return None
        content = read_json(path)
        if content.get("format") != NOTE_FORMAT:
            raise LegalError(f"{path} is of a newer format. Upgrade lm-eval-legal.")
        return cls(**content)

    def write(self, folder: Path) -> None:
        with replacing(folder / NOTE_FILE) as output:
            json.dump(asdict(self), output, indent=1)
