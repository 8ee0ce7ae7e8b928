"""Plans all legal tasks of a run at once, so that one message can name every task that doesn't fit."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from lm_eval_legal.documents import Document
from lm_eval_legal.harness.backend import chat_template_source, is_a
from lm_eval_legal.harness.expectations import expecting
from lm_eval_legal.harness.host_memory import check_host_memory
from lm_eval_legal.harness.model_view import view_of
from lm_eval_legal.harness.reasoning import check_reasoning_is_readable
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.progress import progress
from lm_eval_legal.protocol.fitting import DoesNotFitError
from lm_eval_legal.protocol.prompts import ChatMode
from lm_eval_legal.tasks.base import Task
from lm_eval_legal.tasks.classifier_plan import ClassifierPlan
from lm_eval_legal.tasks.plan import Plan


class Order(NamedTuple):
    """What the user asked of one task."""

    task: Task
    documents: Sequence[Document]
    shots: int
    generation: Mapping[str, Any]


def plan_all(
    lm: Any,
    model_args: Mapping[str, Any],
    mode: ChatMode,
    chat_template: Callable[..., Any] | None,
    orders: Sequence[Order],
) -> list[Plan]:
    if is_a(lm, "LegalClassifier"):
        return [ClassifierPlan(order.task, order.documents, lm.classifier) for order in orders]
    if any(order.task.constrained for order in orders) and not getattr(lm, "constrains_replies", False):
        raise LegalError(
            f"legal_decoding=constrained needs --model legal-hf or legal-vllm; {type(lm).__name__} cannot do it. "
            "Change the back end, or use legal_decoding=free."
        )
    with expecting():
        model = view_of(lm, model_args, chat_template)
        _advise(lm, mode.chat)
        _check_ranks(lm)
    for order in orders:
        check_reasoning_is_readable(lm, model.reasoning, order.generation)
    plans, misfits = [], []
    for task, documents, shots, generation in progress(orders, "Planning tasks"):
        try:
            plans.append(Plan(task, documents, shots, mode, model, generation))
        except DoesNotFitError as error:
            misfits.append(f"  {task.spec.name} {error}\n")
    if misfits and model.window:
        raise LegalError(
            f"The model's window of {model.window.tokens} tokens is too small:\n{''.join(misfits)}"
            "Give it a longer window (max_length or max_model_len in --model_args), use fewer examples or a lower "
            "max_gen_toks, or choose tasks with a shorter label list (multieurlex_l1_*, multieurlex_l2_*)."
        )
    check_host_memory(lm, plans)
    return plans


def _check_ranks(lm: Any) -> None:
    """`hf` numbers a process within its node, so every node would score the same documents."""
    if is_a(lm, "HFLM") and lm.world_size > 1 and hasattr(lm, "accelerator"):
        ranks = lm.accelerator.gather_for_metrics([lm.rank], use_gather_object=True)
        if len(set(ranks)) < lm.world_size:
            raise LegalError(
                f"The harness gave its {lm.world_size} processes only {len(set(ranks))} different ranks, as it does "
                "across nodes, so some documents would be run twice and others never. Run on one node, or "
                "through `vllm serve`."
            )


def _advise(lm: Any, chat: bool) -> None:
    if is_a(lm, "VLLM") and lm.batch_size == 1:
        log.warning("vLLM is at batch size 1 and gets one request at a time. Add --batch_size auto.")
    if not chat and chat_template_source(lm):
        log.warning("This model has a chat template and runs without it. Add --apply_chat_template.")
