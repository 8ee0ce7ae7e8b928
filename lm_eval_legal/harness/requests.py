"""The pack's requests, by which a back end tells them from those of other tasks."""

from dataclasses import dataclass, field

from lm_eval_legal.harness.expectations import expecting
from lm_eval_legal.protocol.model import Constraint

with expecting():
    from lm_eval.api.instance import Instance


@dataclass
class LegalInstance(Instance):
    """With what the pack's own back ends need beside the arguments."""

    constraint: Constraint | None = field(default=None, repr=False)
    names: dict[str, str] | None = field(default=None, repr=False)
