"""Brings what 0.1.0 and 0.2.0 stored up to today's format. This is the only code that parses a signature."""

import re
from typing import Any

import msgspec

from lm_eval_legal.catalog import kind_of
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.record import Data, Fitted, Protocol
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


def record_from_format_1(record: dict[str, Any], signature: str, where: str) -> dict[str, Any]:
    """Adds the data and the protocol, which format 1 kept only in the signature, and the baseline's name."""
    data, protocol = parse_signature(signature, where)
    try:
        headline = kind_of(msgspec.convert(record.get("spec"), TaskSpec)).headline
    except msgspec.ValidationError as error:
        raise LegalError(f"{where} is damaged ({error}). Restore it.") from None
    return {"baseline_name": _BASELINES[headline], **record, "format": 2, "data": data, "protocol": protocol}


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
