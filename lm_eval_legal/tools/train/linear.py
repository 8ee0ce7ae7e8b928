"""`prior` and `tfidf`: a bias per label, and for `tfidf` a logistic regression on TF-IDF features."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from safetensors.numpy import load_file, save_file
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from lm_eval_legal.io.reading import read_json
from lm_eval_legal.messages import progress
from lm_eval_legal.tools.train.data import Data

RANKS = 50
_WEIGHTS, _VOCABULARY = "linear.safetensors", "vocabulary.json"
_FEATURES = 50_000
_LABELS_PER_CHECKPOINT = 16
_WORTH_PROCESSES = 1_000_000
# The bias of a label that no training law has, or that all have.
_CERTAIN = 30.0


def _vectoriser(**options: Any) -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True, **options)


class LinearClassifier:
    tokens = None

    def __init__(self, folder: Path) -> None:
        self._tensors = load_file(folder / _WEIGHTS)
        self._vectoriser = None
        if "idf" in self._tensors:
            self._vectoriser = _vectoriser(vocabulary=read_json(folder / _VOCABULARY), dtype=np.float32)
            self._vectoriser.idf_ = self._tensors["idf"]

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        bias = np.tile(self._tensors["bias"], (len(texts), 1))
        return (
            bias + self._vectoriser.transform(texts) @ self._tensors["weights"] if self._vectoriser else bias
        )

    def truncates(self, text: str) -> bool:
        return False


def train(data: Data, out: Path, checkpoints: Path) -> float:
    """Gives the mRP on `dev`."""
    if data.options.method == "prior":
        save_file({"bias": np.array(list(data.label_counts.values()), np.float32)}, out / _WEIGHTS)
    else:
        _train_tfidf(data, out, checkpoints)
    classifier, texts = LinearClassifier(out), [law.text for law in data.dev]
    batches = (
        classifier.scores(texts[start : start + 256]) for start in progress(range(0, len(texts), 256), "dev")
    )
    return data.dev_mrp(np.concatenate([best_first(scores) for scores in batches]))


def best_first(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-scores, axis=-1, kind="stable")[..., :RANKS]


def _train_tfidf(data: Data, out: Path, checkpoints: Path) -> None:
    vectoriser = _vectoriser(max_features=_FEATURES)
    features = vectoriser.fit_transform(law.text for law in progress(data.train, "Counting words"))
    features.sort_indices()
    positives: list[list[int]] = [[] for _ in data.labels]
    for row, law in enumerate(data.train):
        for label in law.gold:
            positives[data.columns[label]].append(row)
    parts = {
        start: checkpoints / f"labels-{start}.npy"
        for start in range(0, len(positives), _LABELS_PER_CHECKPOINT)
    }
    missing = [start for start, path in parts.items() if not path.exists()]
    fits = (
        delayed(_fit)(features, positives[start : start + _LABELS_PER_CHECKPOINT], data.options.seed)
        for start in missing
    )
    # Processes, since liblinear's random state is global. They share the features.
    fitted = Parallel(
        -1 if features.nnz > _WORTH_PROCESSES else 1, return_as="generator", max_nbytes=0, mmap_mode="c"
    )(fits)
    for start, part in zip(missing, progress(fitted, "Fitting labels", len(missing)), strict=True):
        np.save(checkpoints / "partial.npy", part)
        (checkpoints / "partial.npy").replace(parts[start])
    table = np.concatenate([np.load(path, mmap_mode="r") for path in parts.values()], axis=1)
    save_file(
        {"weights": table[:-1], "bias": table[-1], "idf": vectoriser.idf_.astype(np.float32)}, out / _WEIGHTS
    )
    (out / _VOCABULARY).write_text(json.dumps(list(vectoriser.get_feature_names_out())))


def _fit(features: Any, positives: Sequence[Sequence[int]], seed: int) -> np.ndarray:
    """Fits some labels, and gives a column for each: its weights, then its bias."""
    laws, words = features.shape
    part = np.zeros((words + 1, len(positives)), np.float32)
    for column, rows in enumerate(positives):
        if len(rows) in (0, laws):
            part[-1, column] = _CERTAIN if rows else -_CERTAIN
            continue
        model = LogisticRegression(C=10, solver="liblinear", dual=True, tol=0.1, random_state=seed)
        model.fit(features, np.isin(np.arange(laws), rows))
        part[:, column] = np.append(model.coef_[0], model.intercept_)
    return part
