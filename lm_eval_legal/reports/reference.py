"""The data against which a result is checked: the official download, or a folder that stands for it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from msgspec import structs

from lm_eval_legal import catalog
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.protocol.record import Data, Record, logged_doc
from lm_eval_legal.protocol.task import Task
from lm_eval_legal.protocol.tokens import defuse
from lm_eval_legal.reports.runs import Result, Sample, SampleLog
from lm_eval_legal.scoring.metrics import Baseline
from lm_eval_legal.scoring.replies import SPECIAL_TOKEN


class Reference:
    """Loads tasks by the catalog's declaration, never by a result's. Ask for them in order; it keeps only a few."""

    def __init__(self, data_dir: Path | None) -> None:
        self.data_dir = data_dir
        self.name = f"the data in {data_dir}" if data_dir else "the official data"
        self._loaded = lru_cache(maxsize=3)(self._load)
        self._baseline = lru_cache(maxsize=3)(_baseline)

    def task(self, result: Result) -> Task:
        """Gives the result's task, cut and masked as in its run. Raises LegalError if that cannot be had."""
        protocol, is_dev = result.protocol, result.record.origin.split == "dev"
        loaded = self._loaded(
            result.task, "dev" if is_dev else "test", protocol.chars, protocol.mask, protocol.decoding
        )
        if isinstance(loaded, LegalError):
            raise loaded
        return loaded

    def _load(
        self, name: str, split: str, chars: int | None, mask: str | None, decoding: str | None
    ) -> Task | LegalError:
        if not (config := catalog.declared(name)):
            return LegalError("The pack has no such task.")
        settings = {
            "data_dir": self.data_dir,
            "split": split,
            "max_chars": chars,
            "mask": mask,
            "decoding": decoding or "free",
        }
        try:
            return catalog.load_task(config, {f"legal_{key}": value for key, value in settings.items()})
        except LegalError as error:
            return error

    def record(self, result: Result, ids: Collection[str]) -> Record | None:
        """Gives the record with the data's own word on the documents. Gives None if they are other documents."""
        task, record = self.task(result), result.record
        documents = tuple(one for one in task.documents if one.id in ids)
        data = Data.of(task, documents)
        if data.rows != record.data.rows or len(documents) != len(ids) or record.labels != task.labels:
            return None
        if self.data_dir:
            # A folder can't tell whether it is a copy of the official data.
            data, origin = structs.replace(data, revision=record.data.revision), record.origin
        else:
            origin = task.origin
        baseline = self._baseline(task, documents)
        return structs.replace(
            record,
            data=structs.replace(data, version=record.data.version, scored_by=record.data.scored_by),
            origin=origin,
            baseline=baseline.score,
            baseline_name=baseline.name,
        )

    def mismatch(self, result: Result, ids: Collection[str]) -> str:
        """Says how a result's documents differ from the data's."""
        task = self.task(result)
        known = {one.id for one in task.documents}
        if unknown := sorted(set(ids) - known):
            return f"{len(unknown):,} of its documents are not in {self.name}, such as {unknown[0]!r:.80}"
        if missing := sorted(known - set(ids)) if not result.record.data.is_subset else []:
            return f"it has no reply for {len(missing):,} documents of {self.name}, such as {missing[0]!r}"
        return f"its texts, gold or labels are not those of {self.name}"

    def disowned(self, result: Result) -> Result:
        """Takes the word `official` from a result whose documents the official data lacks."""
        if self.data_dir:
            return result
        origin = replace(result.record.origin, official=False)
        return replace(result, record=structs.replace(result.record, origin=origin))


def _baseline(task: Task, documents: Sequence[Document]) -> Baseline:
    return task.baseline(documents)


@dataclass(frozen=True)
class JoinedLog(SampleLog):
    """A submission's samples, with the text and the gold of each document."""

    result: Result
    reference: Reference

    def read(self, places: Sequence[int] | None = None, with_texts: bool = True) -> Iterator[Sample]:
        assert self.result.log
        task = self.reference.task(self.result)
        documents = {one.id: one for one in task.documents}
        for sample in self.result.log.read(places):
            document = documents[sample.doc["id"]]
            text = defuse(task.shown(document, task.max_chars), SPECIAL_TOKEN)
            yield sample._replace(doc=logged_doc(document, text, cut=False) | sample.doc)
