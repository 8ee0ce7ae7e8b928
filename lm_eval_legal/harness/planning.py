"""Plans all legal tasks of a run at once, so that one message can name every task that doesn't fit."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from lm_eval_legal.harness.backend import Backend, Engine
from lm_eval_legal.harness.expectations import expecting
from lm_eval_legal.harness.likelihoods import announce_cost, without_likelihoods
from lm_eval_legal.harness.model_view import view_of
from lm_eval_legal.harness.server_facts import ServerFacts
from lm_eval_legal.messages import LegalError, progress
from lm_eval_legal.protocol.classifiers import ClassifierPlan
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.protocol.fitting import DoesNotFitError
from lm_eval_legal.protocol.likelihood import LikelihoodPlan
from lm_eval_legal.protocol.plan import Plan
from lm_eval_legal.protocol.prompts import ChatMode
from lm_eval_legal.protocol.task import Task


class Order(NamedTuple):
    """What the user asked of one task."""

    task: Task
    documents: Sequence[Document]
    shots: int
    generation: Mapping[str, Any]


def plan_all(
    backend: Backend,
    server: ServerFacts | None,
    mode: ChatMode,
    chat_template: Callable[..., Any] | None,
    orders: Sequence[Order],
) -> list[Plan]:
    if backend.engine is Engine.CLASSIFIER:
        return [ClassifierPlan(order.task, order.documents, backend.lm.classifier) for order in orders]
    if any(order.task.constrained for order in orders) and not backend.constrains_replies:
        raise LegalError(
            f"legal_decoding=constrained needs --model legal-hf or legal-vllm; {backend.name} cannot do it. "
            "Change the back end, or use legal_decoding=free."
        )
    if any(order.task.by_likelihood for order in orders) and not backend.gives_likelihoods:
        raise without_likelihoods(backend)
    with expecting():
        model = view_of(backend, server, mode, chat_template)
        _check_ranks(backend)
    plans: list[Plan] = []
    misfits = []
    for task, documents, shots, generation in progress(orders, "Planning tasks"):
        try:
            if task.by_likelihood:
                plans.append(LikelihoodPlan(task, documents, shots, mode, model))
            else:
                plans.append(Plan(task, documents, shots, mode, model, generation))
        except DoesNotFitError as error:
            misfits.append(f"  {task.spec.name} {error}\n")
    if model.window and not model.window.is_exact and (misfits or any(plan.shortened() for plan in plans)):
        raise LegalError(
            f"Some prompts may be longer than max_length={model.window.tokens}, and {backend.name} has no tokenizer "
            "to measure them. Add tokenizer_backend=huggingface and tokenizer=NAME to --model_args, or leave out "
            "max_length to send them whole."
        )
    if misfits and model.window:
        raise LegalError(
            f"The model's window of {model.window.tokens} tokens is too small:\n{''.join(misfits)}"
            "Give it a longer window (max_length or max_model_len in --model_args), use fewer examples or a lower "
            "max_gen_toks, or choose tasks with a shorter label list (multieurlex_l1_*, multieurlex_l2_*)."
        )
    announce_cost(backend, plans)
    return plans


def _check_ranks(backend: Backend) -> None:
    """Refuses a run across nodes on which every node would score the same documents."""
    lm = backend.lm
    if backend.numbers_ranks_within_node and lm.world_size > 1:
        ranks = lm.accelerator.gather_for_metrics([lm.rank], use_gather_object=True)
        if len(set(ranks)) < lm.world_size:
            raise LegalError(
                f"The harness gave its {lm.world_size} processes only {len(set(ranks))} different ranks, as it does "
                "across nodes, so some documents would be run twice and others never. Run on one node, or "
                "through `vllm serve`."
            )
