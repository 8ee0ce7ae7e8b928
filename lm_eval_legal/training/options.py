"""What to train. The defaults of `luke` and `lora` are those of the entity-aware paper."""

from dataclasses import dataclass, replace
from typing import Any

from lm_eval_legal.messages import LegalError
from lm_eval_legal.multieurlex.labels import LEVELS
from lm_eval_legal.multieurlex.wording import LANGUAGES

_DEFAULTS: dict[str, dict[str, Any]] = {
    "prior": {},
    "tfidf": {},
    "encoder": {
        "model": "FacebookAI/xlm-roberta-base",
        "epochs": 10,
        "learning_rate": 3e-5,
        "max_length": 512,
    },
    "luke": {"model": "studio-ousia/luke-base", "epochs": 10, "learning_rate": 1e-5, "max_length": 512},
    "lora": {"epochs": 3, "learning_rate": 1.4e-5, "batch_size": 1, "dev_size": 200},
}
_LEVEL_NAMES = {name.removeprefix("level_").removesuffix("_levels"): name for name in LEVELS}


@dataclass(frozen=True)
class Options:
    method: str
    level: str
    languages: list[str]
    model: str | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    max_length: int | None = None
    max_chars: int | None = None
    dev_size: int | None = None
    freeze_blocks: int = 0
    adapters: bool = False
    seed: int = 0

    def checked(self) -> "Options":
        """With the method's defaults filled in."""
        level = _LEVEL_NAMES.get(self.level.removeprefix("l"), self.level)
        languages = list(LANGUAGES) if self.languages == ["all"] else self.languages
        for name, given, valid in (
            ("method", [self.method], list(_DEFAULTS)),
            ("level", [level], [*_LEVEL_NAMES, *LEVELS]),
            ("languages", languages, list(LANGUAGES)),
        ):
            if unknown := [value for value in given if value not in valid]:
                raise LegalError(f"--{name} cannot be {unknown[0]!r}. Use {', '.join(valid)}.")
        if self.method == "lora" and not self.model:
            raise LegalError("--method lora needs a causal model to tune. Name it with --model.")
        if (self.freeze_blocks or self.adapters) and self.method not in ("encoder", "luke"):
            raise LegalError("--freeze-blocks and --adapters are for --method encoder and luke.")
        if self.freeze_blocks and self.adapters:
            raise LegalError("--adapters freezes every block already. Leave out --freeze-blocks.")
        defaults = (
            {"batch_size": 16} | _DEFAULTS[self.method] | ({"learning_rate": 1e-4} if self.adapters else {})
        )
        unset: dict[str, Any] = {
            name: value for name, value in defaults.items() if getattr(self, name) is None
        }
        return replace(self, level=level, languages=languages, **unset)
