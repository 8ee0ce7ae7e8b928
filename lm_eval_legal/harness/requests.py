"""The pack's requests in the harness's form, by which a back end tells them from those of other tasks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf

from lm_eval_legal.harness.expectations import expecting
from lm_eval_legal.protocol.label_lines import LabelLines
from lm_eval_legal.protocol.model import Candidates, Constraint, Ending, Likelihoods
from lm_eval_legal.protocol.plan import Request
from lm_eval_legal.protocol.record import logged_doc
from lm_eval_legal.protocol.tokens import Tokens

with expecting():
    from lm_eval.api.instance import Instance


@dataclass
class LegalInstance(Instance):
    """A request that also has what the pack's own back ends need beside the arguments."""

    constraint: Constraint | None = field(default=None, repr=False)
    candidates: Candidates | None = field(default=None, repr=False)
    tokens: Tokens | None = field(default=None, repr=False)
    # The plan's labels, from which a back end may draft a free reply.
    lines: LabelLines | None = field(default=None, repr=False)
    # Tells from the start of a free reply whether the rest can be left unwritten.
    is_settled: Callable[[str], bool] | None = field(default=None, repr=False)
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
            candidates=request.candidates,
            lines=request.plan.lines if task.labels and request.plan.model.tokens else None,
            tokens=request.plan.model.tokens,
            is_settled=request.is_settled,
            names=task.labels,
        )


class LabelSearcher(ABC):
    """A back end that finds the likeliest labels while it reads a prompt only once."""

    @abstractmethod
    def search_labels(self, requests: Sequence[LegalInstance]) -> Iterator[tuple[int, Likelihoods]]:
        """Yields each request's number and the likelihoods of its candidates, in any order."""


def likelihood_instances(request: Request, continuations: Sequence[str]) -> list[Instance]:
    doc = logged_doc(request.document, request.text, request.is_cut)
    metadata = request.plan.task.spec.name, request.index, 1
    return [
        Instance("loglikelihood", doc, (request.prompt, text), place, metadata)
        for place, text in enumerate(continuations)
    ]


def in_parts(sizes: Sequence[int], most_size: float, most_items: float = inf) -> Iterator[range]:
    """Cuts a list into parts that bound the host's memory. An item that is larger has a part of its own."""
    start = total = 0
    for place, size in enumerate(sizes):
        if place > start and (total + size > most_size or place - start >= most_items):
            yield range(start, place)
            start, total = place, 0
        total += size
    yield range(start, len(sizes))
