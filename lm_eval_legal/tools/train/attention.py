"""Compares how high two encoders rank each label's most frequent terms in their last layer's attention."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import matplotlib
import numpy as np
import torch
from matplotlib.figure import Figure
from scipy.stats import rankdata
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from lm_eval_legal.messages import LegalError, progress
from lm_eval_legal.multieurlex.corpus import Corpus
from lm_eval_legal.multieurlex.labels import LANGUAGES
from lm_eval_legal.multieurlex.task import RankingTask
from lm_eval_legal.protocol.classifiers import TrainingNote, band_of
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.tools.train.encoder_model import EncoderClassifier

KS = (1, 2, 3, 5, 10, 20, 50)
_BANDS = ("frequent", "zero-shot")
_WORD = re.compile(r"[^\W\d_]{2,}")

# The attention that each occurrence of a term got, from the first model and from the second.
Attended = dict[str, list[tuple[float, float]]]


@dataclass(frozen=True)
class Curve:
    band: str
    labels: int
    # For each of KS, the mean over the labels. It is empty if no law has a label of the band.
    differences: list[float]


def compare(model: Path, other: Path, language: str, limit: int | None, data_dir: Path | None) -> list[Curve]:
    """Gives, for each band of labels, the first model's mean reciprocal rank minus the other's."""
    note, other_note = _note(model), _note(other)
    if note.level != other_note.level:
        raise LegalError(f"{model} has the labels of {note.level}, and {other} those of {other_note.level}.")
    if language not in LANGUAGES:
        raise LegalError(f"--language cannot be {language!r}. Use {', '.join(LANGUAGES)}.")
    corpus = Corpus(language, note.level, note.label_counts, data_dir)
    laws = corpus.documents("test", RankingTask.default_max_chars)[0][:limit]
    by_label = _attended(_encoder(model, note), _encoder(other, other_note), laws)
    curves = []
    for band in _BANDS:
        rows = [
            rank_differences(terms)
            for label, terms in by_label.items()
            if band == band_of(note.label_counts[label]) == band_of(other_note.label_counts.get(label, 0))
        ]
        curves.append(Curve(band, len(rows), list(map(fmean, zip(*rows, strict=True)))))
    if not any(curve.labels for curve in curves):
        raise LegalError(
            f"None of these {len(laws)} laws has a frequent or a zero-shot label. Use more laws."
        )
    return curves


def rank_differences(terms: Attended) -> list[float]:
    """Gives one label's difference in mean reciprocal rank, for each of KS."""
    counts = Counter({term: len(terms[term]) for term in sorted(terms)})
    means = np.array([np.mean(terms[term], axis=0) for term, _ in counts.most_common()])
    first, second = (1 / rankdata(-means, axis=0)).T
    return [float(np.mean((first - second)[:k])) for k in KS]


def _note(folder: Path) -> TrainingNote:
    note = TrainingNote.read(folder)
    if not note or note.method not in ("encoder", "luke"):
        raise LegalError(
            f"{folder} is no encoder. Make one with `train --method encoder` or `--method luke`."
        )
    return note


def _encoder(folder: Path, note: TrainingNote) -> EncoderClassifier:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    encoder = EncoderClassifier.load(str(folder), None, note.options.get("max_length"), device)
    encoder.model.set_attn_implementation("eager")  # The faster kinds return no attention.
    return encoder


def _attended(
    first: EncoderClassifier, second: EncoderClassifier, laws: Sequence[Document]
) -> Mapping[str, Attended]:
    """Collects the terms of each label's laws. Terms are whole words, so that the tokenizers may differ."""
    by_label: dict[str, Attended] = defaultdict(lambda: defaultdict(list))
    for law in progress(laws, "Reading attention"):
        one, two = first.attention_by_char(law.text), second.attention_by_char(law.text)
        for word in _WORD.finditer(law.text):
            if word.end() > min(len(one), len(two)):
                break
            if (term := word[0].lower()) not in ENGLISH_STOP_WORDS:
                chars = slice(*word.span())
                attention = float(one[chars].sum()), float(two[chars].sum())
                for label in law.gold:
                    by_label[label][term].append(attention)
    return by_label


def as_table(curves: Sequence[Curve]) -> str:
    lines = [f"{'labels':<18}" + "".join(f"{f'k={k}':>9}" for k in KS)]
    for curve in curves:
        figures = "".join(f"{difference:>+9.4f}" for difference in curve.differences)
        lines.append(f"{f'{curve.labels} {curve.band}':<18}{figures}".rstrip())
    return "\n".join(lines)


def as_svg(curves: Sequence[Curve], title: str) -> str:
    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none"}):
        figure, svg = Figure(figsize=(6, 3.5)), io.StringIO()
        axes = figure.subplots()
        axes.axhline(0, color="grey", linewidth=1)
        for curve in curves:
            if curve.labels:
                axes.plot(
                    list(map(str, KS)), curve.differences, "o-", label=f"{curve.labels} {curve.band} labels"
                )
        axes.set(title=title, xlabel="k most frequent terms", ylabel="Difference in mean reciprocal rank")
        axes.legend(frameon=False)
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return svg.getvalue()
