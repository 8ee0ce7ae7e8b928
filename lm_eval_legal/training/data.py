"""The chronological training and development splits, and the score that chooses a checkpoint."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean

import numpy as np

from lm_eval_legal.documents import Document, by_hash
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.multieurlex.corpus import Corpus
from lm_eval_legal.multieurlex.labels import label_names
from lm_eval_legal.scoring.metrics import r_precision
from lm_eval_legal.tasks.ranking import RankingTask
from lm_eval_legal.training.options import Options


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
        """From each development law's columns, the best first."""
        return fmean(
            r_precision([self.labels[column] in law.gold for column in top], len(law.gold))
            for top, law in zip(top_columns, self.dev, strict=True)
        )
