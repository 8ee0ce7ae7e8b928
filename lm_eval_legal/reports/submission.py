"""The file `submission.json`: what it holds, and how one is read. It may come from anyone, so every size is bounded."""

import codecs
import lzma
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from lm_eval_legal.io.reading import check_format
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.protocol.identity import Identity, public_arguments
from lm_eval_legal.protocol.record import RECORD_FORMAT, Doc, Record, signature
from lm_eval_legal.reports.load import is_named_as_results, json_files
from lm_eval_legal.reports.migration import record_from_submission_1
from lm_eval_legal.reports.runs import Result, Run, Sample, SampleLog, headline_of
from lm_eval_legal.scoring.metrics import BPB, in_unit

SUBMISSION_FORMAT = 2
MAX_FILE_BYTES = 50 * 10**6
# Unpacked, for one task and for all.
MAX_TASK_BYTES, MAX_TOTAL_BYTES = 64 * 10**6, 500 * 10**6
_MAX_INSTRUCTION_CHARS = 500_000
_MAX_UNPACKING_MEMORY = 128 * 2**20

Decoded = TypeVar("Decoded")
_Name = Annotated[str, Meta(max_length=1000)]
_Percent = Annotated[float, Meta(ge=0, le=100)]


class Answer(Struct, array_like=True, omit_defaults=True):
    """One document's reply, with its headline score and how it ended."""

    id: _Name
    reply: str | Annotated[list[_Name], Meta(max_length=10_000)]
    score: Annotated[float, Meta(ge=0, le=100)]
    unparsed: bool
    at_limit: bool
    failed: bool
    cut: bool
    # Only a run by likelihood has it.
    bpb: Annotated[float, Meta(ge=0, le=100)] | None = None


class Replies(Struct):
    """What is compressed of one task."""

    record: Record
    answers: list[Answer]

    def packed(self) -> bytes:
        return lzma.compress(msgspec.json.encode(self))


class Entry(Struct, kw_only=True, omit_defaults=True):
    """The scores of one task or group, in percent except for `bpb`. Only a task has a date and replies."""

    task: _Name
    metric: _Name
    documents: Annotated[int, Meta(ge=1, le=10**9)]
    baseline: _Percent
    baseline_name: _Name | None = None
    model: str
    protocol: str
    score: _Percent
    interval: tuple[_Percent, _Percent]
    metrics: dict[_Name, _Percent]
    signatures: dict[_Name, _Name]
    nonstandard: list[str]
    date: float = 0
    # A packed `Replies`, which JSON holds in base64.
    replies: bytes | None = None


class Versions(Struct):
    exported_with: _Name
    lm_eval_legal: list[_Name]
    lm_eval: list[_Name]
    tasks: dict[_Name, int]


class Submission(Struct, kw_only=True):
    format: int
    model: _Name
    model_args: dict[_Name, _Name]
    standard: bool
    unit: str
    versions: Versions
    results: Annotated[list[Entry], Meta(min_length=1, max_length=2000)]

    def encoded(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode() + "\n"


class _Head(Struct):
    """Enough of a file to tell whether it is a submission, and of which format."""

    format: int | None = None
    standard: bool | None = None


@dataclass(frozen=True)
class SubmittedLog(SampleLog):
    packed: bytes
    where: str

    def read(self, places: Sequence[int] | None = None, with_texts: bool = True) -> Iterator[Sample]:
        replies = _decoded(_unpacked(self.packed, self.where), Replies, self.where)
        answers, is_gold_only = replies.answers, replies.record.data.is_gold_only
        for place in range(len(answers)) if places is None else places:
            one = answers[place]
            doc: Doc = {"id": one.id, "at_limit": one.at_limit, "failed": one.failed, "cut": one.cut}
            if is_gold_only:
                doc |= {BPB: one.score, "gold_only": True}
            elif replies.record.protocol.decoding == "likelihood":
                doc[BPB] = one.bpb or 0.0
            yield Sample(place, doc, one.reply, one.score, one.unparsed)


def submission_files(paths: Sequence[Path]) -> list[Path]:
    """Lists the files that may be submissions: all JSON but the harness's results."""
    return [file for file, is_given in json_files(paths).items() if is_given or not is_named_as_results(file)]


def submitted_runs(paths: Sequence[Path]) -> list[Run]:
    """Reads the submissions among these files and folders. A broken one is left out, with a warning."""
    runs = []
    for file in submission_files(paths):
        try:
            content = _content(file)
            if _decoded(content, _Head, file).standard is not None or "submission" in file.name:
                runs += runs_of(parse_submission(content, file), file)
        except LegalError as error:
            log.warning(f"Leaving out a file: {error}")
    return runs


def read_submission(path: Path) -> Submission:
    return parse_submission(_content(path), path)


def parse_submission(content: bytes, path: Path) -> Submission:
    check_format({"format": _decoded(content, _Head, path).format}, SUBMISSION_FORMAT, path)
    return _decoded(content, Submission, path)


def runs_of(submission: Submission, path: Path) -> list[Run]:
    """Gives the runs that a submission was made from. Raises LegalError if it is malformed or too large."""
    runs: dict[object, Run] = {}
    unpacked_bytes = 0
    for entry in submission.results:
        where, samples = f"{entry.task!r} in {path}", None
        if entry.replies is not None:
            content = _unpacked(entry.replies, where)
            if (unpacked_bytes := unpacked_bytes + len(content)) > MAX_TOTAL_BYTES:
                raise LegalError(f"{path} unpacks to more than the limit of {MAX_TOTAL_BYTES // 10**6} MB.")
            replies = _decoded(content, Replies, where)
            record = replies.record
            check_format({"format": record.format}, RECORD_FORMAT, where)
            if len(record.instruction + record.cue) > _MAX_INSTRUCTION_CHARS:
                raise LegalError(f"{where} has an instruction of over {_MAX_INSTRUCTION_CHARS:,} characters.")
            samples = SubmittedLog(entry.replies, where) if replies.answers else None
        elif list(entry.signatures) == [entry.task]:
            record = record_from_submission_1(msgspec.structs.asdict(entry), where)
        else:
            continue  # A group.
        identity = replace(record.model or Identity(), arguments=public_arguments(submission.model_args))
        run = runs.setdefault(
            (entry.date, identity.weights, identity.others),
            Run(path, submission.model, identity, entry.date, is_submitted=True),
        )
        run.results.append(_result(run, entry, record, samples))
    if not runs:
        raise LegalError(f"{path} is malformed: it has the results of no task.")
    return list(runs.values())


def _result(run: Run, entry: Entry, record: Record, samples: SampleLog | None) -> Result:
    claimed = entry.metrics | {headline_of(record): entry.score}
    contradictions = []
    if entry.signatures != {entry.task: signature(record.data, record.protocol)}:
        contradictions.append("its signature is not that of the run which it holds")
    if entry.documents != record.data.scored:
        contradictions.append(
            f"it claims {entry.documents:,} documents, and its run had {record.data.scored:,}"
        )
    scores = {metric: value / in_unit(metric, 1) for metric, value in claimed.items()}
    unit = in_unit(headline_of(record), 1)
    interval = entry.interval[0] / unit, entry.interval[1] / unit
    return Result(
        run,
        entry.task,
        record,
        scores,
        entry.documents,
        samples,
        interval,
        contradictions=tuple(contradictions),
    )


def _content(path: Path) -> bytes:
    # A link may lead to a device, which has no size and no end.
    if not path.is_file():
        raise LegalError(f"{path} is not a regular file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise LegalError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB for a submission.")
    return path.read_bytes().removeprefix(codecs.BOM_UTF8)


def _decoded(content: bytes, kind: type[Decoded], where: Any) -> Decoded:
    try:
        return msgspec.json.decode(content, type=kind)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise LegalError(f"{where} is malformed ({error!s:.200}). Export it again.") from None


def _unpacked(packed: bytes, where: str) -> bytes:
    unpacker = lzma.LZMADecompressor(lzma.FORMAT_XZ, memlimit=_MAX_UNPACKING_MEMORY)
    try:
        content = unpacker.decompress(packed, MAX_TASK_BYTES + 1)
    except lzma.LZMAError as error:
        raise LegalError(f"The replies of {where} are malformed ({error}). Export it again.") from None
    if len(content) > MAX_TASK_BYTES:
        raise LegalError(
            f"The replies of {where} unpack to more than the limit of {MAX_TASK_BYTES // 10**6} MB."
        )
    if not unpacker.eof or unpacker.unused_data:
        raise LegalError(
            f"The replies of {where} are malformed (they don't end where they should). Export it again."
        )
    return content
