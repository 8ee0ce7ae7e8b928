"""Brings what 0.1.0 and 0.2.0 stored up to today's format. This is the only code that parses a signature."""

import re
from typing import Any

import msgspec

from lm_eval_legal.catalog import declared, kind_of
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.documents import Origin
from lm_eval_legal.protocol.record import Data, Fitted, Protocol, Record
from lm_eval_legal.protocol.settings import TaskSpec

_SIGNATURE = re.compile(
    r"""data: v(?P<version>\d+) (?:>v(?P<scored_by>\d+))?            # data:v1>v2
        ,rows=(?P<rows>\w+) ,n=(?P<scored>\d+) (?:/(?P<total>\d+))?  # ,rows=be985a0c9e80,n=2/6
        (?:,rev=(?P<revision>\w+))? (?P<built>,built)?
        \|protocol: (?P<protocol>.+)                                 # |protocol:shots=3,prompt=plain
    """,
    re.VERBOSE,
)
_BASELINES = {"mrp": "label frequency", "acc": "majority class", "f1": "every citation"}
_UNOFFICIAL = re.compile(r"not the official download \((.{1,200})\)")
_OTHER_SPLIT = re.compile(r"it ran on the (\w+) split")
# Of a task that the pack lacks, a submission of format 1 tells only the kind, by its metric.
_STAND_INS: dict[str, dict[str, Any]] = {
    "mrp": {"level": "level_3", "language": "en"},
    "acc": {"cell": "own_own"},
    "f1": {"cell": "ne_own"},
}


def record_from_format_1(record: dict[str, Any], signature: str, where: str) -> dict[str, Any]:
    """Adds the data and the protocol, which format 1 kept only in the signature, and the baseline's name."""
    data, protocol = parse_signature(signature, where)
    try:
        headline = kind_of(msgspec.convert(record.get("spec"), TaskSpec)).answer_metric
        origin = {**record["origin"], "split": record["split"]}
    except (msgspec.ValidationError, KeyError, TypeError) as error:
        raise LegalError(f"{where} is damaged ({error}). Restore it.") from None
    added = {"format": 2, "data": data, "protocol": protocol, "origin": origin}
    return {"baseline_name": _BASELINES[headline], **record, **added}


def record_from_submission_1(entry: dict[str, Any], where: str) -> Record:
    """Makes the record of a task from the little that a submission of format 1 says of it."""
    task, reasons = entry["task"], "\n".join(entry["nonstandard"])
    data, protocol = parse_signature(entry["signatures"][task], where)
    if config := declared(task):
        spec = TaskSpec.from_config(config)
    else:
        spec = TaskSpec(task, **_STAND_INS.get(entry["metric"], {}))
    kind = kind_of(spec)
    unofficial, split = _UNOFFICIAL.search(reasons), _OTHER_SPLIT.search(reasons)
    return Record(
        spec=spec,
        data=data,
        protocol=protocol,
        origin=Origin(
            official=not unofficial,
            location=unofficial[1] if unofficial else kind.benchmark.source,
            split=split[1] if split else "test",
        ),
        left_out={},
        baseline=entry["baseline"] / 100,
        baseline_name=_BASELINES[kind.answer_metric],
        instruction="",
        labels={},
    )


def parse_signature(signature: str, where: str) -> tuple[Data, Protocol]:
    damaged = LegalError(f"{where} is damaged: {signature!r:.200} is no signature. Restore it.")
    if not (parts := _SIGNATURE.fullmatch(signature)):
        raise damaged
    data = parts.groupdict() | {"total": parts["total"] or parts["scored"], "is_built": bool(parts["built"])}
    protocol: dict[str, Any] = dict(re.findall(r"(\w+)=([^,]*)", parts["protocol"]))
    if "fitted" in protocol:  # 12@900-3100
        protocol["fitted"] = dict(
            zip(Fitted.__struct_fields__, re.split("[@-]", protocol["fitted"]), strict=False)
        )
    try:
        return msgspec.convert((data, protocol), tuple[Data, Protocol], strict=False)
    except msgspec.ValidationError:
        raise damaged from None
