"""Chooses the documents that the page can show, and gives each with every model's reply and its marks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from math import isclose
from typing import Any

import numpy as np

from lm_eval_legal.protocol.documents import GAP
from lm_eval_legal.protocol.record import score_doc
from lm_eval_legal.reports.compare import Board
from lm_eval_legal.reports.examining import TOLERANCE
from lm_eval_legal.reports.runs import Result, Sample
from lm_eval_legal.reports.samples import Samples
from lm_eval_legal.text import digest, printable

HOW_CHOSEN = (
    "They were taken in turns from those on which the models' scores differ most, those with the lowest mean "
    "score, those with a truncated or unparsed reply, and a fixed random order. So they are not a fair sample."
)
_REPLY_CHARS = 3000
_NAME_CHARS = 200


@dataclass(frozen=True)
class Browser:
    """One task's documents. A document goes by its place in the sorted ids, which all models share."""

    board: Board
    with_texts: bool
    # All documents, and their replies at full length.
    is_whole: bool

    @property
    def models(self) -> dict[str, Result]:
        return {str(standing): standing.results[0] for standing in self.board.standings if standing.samples}

    def most_telling(self) -> list[int]:
        """Orders the documents so that any first part of them shows each kind of trouble."""
        samples: list[Samples] = [result.samples for result in self.models.values() if result.samples]
        shuffled = np.argsort([digest(document_id) for document_id in samples[0].ids])
        values = np.stack([one.values[shuffled] for one in samples])
        gaps = np.ptp(values, axis=0)
        orders = [
            shuffled[np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]],
            shuffled[np.argsort(values.mean(axis=0), kind="stable")],
            shuffled[np.any([one.is_truncated[shuffled] for one in samples], axis=0)],
            shuffled[np.any([(one.is_unparsed & ~one.is_truncated)[shuffled] for one in samples], axis=0)],
            shuffled,
        ]
        turns = zip_longest(*(order.tolist() for order in orders))
        return list(dict.fromkeys(place for turn in turns for place in turn if place is not None))

    def documents(self, places: Sequence[int]) -> list[dict[str, Any]]:
        documents: list[dict[str, Any]] = [{"gold": [], "texts": [], "replies": []} for _ in places]
        for result in self.models.values():
            assert result.log and result.samples
            samples = result.log.read(result.samples.places[list(places)].tolist())
            for document, sample in zip(documents, samples, strict=True):
                self._add(document, result, sample)
        return documents

    def _add(self, document: dict[str, Any], result: Result, sample: Sample) -> None:
        doc, names = sample.doc, result.record.labels
        document["id"] = printable(doc["id"])
        reply: dict[str, Any] = {
            "reply": printable(sample.reply if self.is_whole else _shortened(sample.reply)),
            "score": sample.score,
            "flags": _flags(sample),
        }
        if "gold" in doc:
            document["gold"] = [printable(names.get(label, label)) for label in doc["gold"]]
            reply["marks"] = _marks(result, sample)
        if "text" in doc and self.with_texts:
            # Models read the same text, unless one had it masked or shortened.
            if (text := printable(doc["text"])) not in document["texts"]:
                document["texts"].append(text)
            reply["text"] = document["texts"].index(text)
        document["replies"].append(reply)


def _flags(sample: Sample) -> list[str]:
    doc = sample.doc
    flags = {
        "unparsed": sample.is_unparsed,
        "truncated": sample.is_unparsed and doc.get("at_limit"),
        "failed": doc.get("failed"),
        "cut": doc["cut"],
    }
    return [name for name, applies in flags.items() if applies]


def _marks(result: Result, sample: Sample) -> list[tuple[str, str]] | None:
    """Gives the marks of a reply. Gives None if the installed scorer would not give it the logged score."""
    scorer, doc = result.scorer, sample.doc
    again = score_doc(scorer, dict(doc), sample.prediction)[result.headline]
    if not isclose(again, sample.score, abs_tol=TOLERANCE):
        return None
    marks = scorer.marks(sample.prediction, doc["gold"], doc["text"])
    return [(printable(name[:_NAME_CHARS]), verdict.value) for name, verdict in marks]


def _shortened(reply: str) -> str:
    half = _REPLY_CHARS // 2
    return reply if len(reply) <= _REPLY_CHARS else reply[:half] + GAP + reply[-half:]
