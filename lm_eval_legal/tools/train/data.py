"""What to train, and on which laws. The defaults of `luke` and `lora` are those of the entity-aware paper."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.multieurlex.corpus import Corpus
from lm_eval_legal.multieurlex.labels import LANGUAGES, LEVELS, label_names
from lm_eval_legal.multieurlex.task import RankingTask
from lm_eval_legal.protocol.documents import Document, by_hash
from lm_eval_legal.scoring.metrics import r_precision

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
        """Checks the options, and fills in the method's defaults."""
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


class Data:
    def __init__(self, options: Options, data_dir: Path | None) -> None:
        self.options, self.data_dir = options, data_dir
        self.labels = list(label_names(options.level, "en", data_dir))
        self.columns = {label: column for column, label in enumerate(self.labels)}
        self.train_by_language = {language: self._read(language, "train") for language in options.languages}
        each = options.dev_size and max(1, options.dev_size // len(options.languages))
        self.dev_by_language = {
            language: by_hash(self._read(language, "dev"))[:each] for language in options.languages
        }
        self.train = [law for laws in self.train_by_language.values() for law in laws]
        self.dev = [law for laws in self.dev_by_language.values() for law in laws]

    def _read(self, language: str, split: str) -> list[Document]:
        corpus = Corpus(language, self.options.level, self.columns, self.data_dir)
        laws, left_out = corpus.documents(split, self.options.max_chars or RankingTask.default_max_chars)
        reasons = "".join(f"; {count} left out with {reason}" for reason, count in left_out.items() if count)
        if not laws:
            raise LegalError(f"MultiEURLEX {split} has no usable law in {language}{reasons}.")
        log.info(f"{language} {split}: {len(laws)} laws{reasons}")
        return laws

    @cached_property
    def label_counts(self) -> dict[str, int]:
        """A law counts once, in however many languages."""
        counts = Counter(
            label for gold in {law.id: law.gold for law in self.train}.values() for label in gold
        )
        return {label: counts[label] for label in self.labels}

    def dev_mrp(self, top_columns: Sequence[Sequence[int]] | np.ndarray) -> float:
        """Gives the mRP from each development law's columns, the best first."""
        return fmean(
            r_precision([self.labels[column] in law.gold for column in top], len(law.gold))
            for top, law in zip(top_columns, self.dev, strict=True)
        )
