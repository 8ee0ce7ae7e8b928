"""The pack's requests in the harness's form, by which a back end tells them from those of other tasks."""

from dataclasses import dataclass, field

from lm_eval_legal.harness.expectations import expecting
from lm_eval_legal.protocol.model import Constraint, Ending
from lm_eval_legal.protocol.plan import Request
from lm_eval_legal.protocol.record import logged_doc

with expecting():
    from lm_eval.api.instance import Instance


@dataclass
class LegalInstance(Instance):
    """A request that also has what the pack's own back ends need beside the arguments."""

    constraint: Constraint | None = field(default=None, repr=False)
    names: dict[str, str] | None = field(default=None, repr=False)
    # A back end that knows how the reply ended notes it here.
    ending: Ending | None = field(default=None, repr=False)

    @classmethod
    def of(cls, request: Request) -> "LegalInstance":
        task = request.plan.task
        return cls(
            request_type="generate_until",
            doc=logged_doc(request.document, request.text, request.is_cut),
            arguments=(request.prompt, dict(request.generation)),
            idx=0,
            metadata=(task.spec.name, request.index, 1),
            constraint=request.constraint,
            names=task.labels,
        )
