"""Stops a run that a stock engine could not hold in the host's memory."""

from collections.abc import Sequence
from statistics import mean

from lm_eval_legal.harness.backend import Backend
from lm_eval_legal.memory import available_memory
from lm_eval_legal.messages import LegalError
from lm_eval_legal.tasks.plan import Plan

# These engines tokenise all requests in one call, and each token then has an id, a string and offsets.
_BYTES_PER_TOKEN = 120
_SAMPLED_PROMPTS = 8


def check_host_memory(backend: Backend, plans: Sequence[Plan]) -> None:
    if not backend.tokenises_call_at_once or backend.part_size:
        return
    needs = {plan.task.spec.name: _prompt_tokens(plan) * _BYTES_PER_TOKEN for plan in plans}
    available = available_memory()
    if sum(needs.values()) <= available:
        return
    runs: list[list[str]] = [[]]
    for name, need in needs.items():
        if runs[-1] and need + sum(needs[other] for other in runs[-1]) > available:
            runs.append([])
        runs[-1].append(name)
    too_large = max(needs.values()) > available
    split = (
        "use --limit or --samples"
        if too_large
        else "split it: " + "; ".join(f"--tasks {','.join(run)}" for run in runs)
    )
    raise LegalError(
        f"{backend.name} tokenises all prompts at once, which takes about {sum(needs.values()) / 1e9:.1f} GB of "
        f"host memory for this run; {available / 1e9:.1f} GB are free. Use --model legal-vllm, or {split}"
    )


def _prompt_tokens(plan: Plan) -> float:
    assert plan.model.window
    indices = range(0, len(plan.documents), max(1, len(plan.documents) // _SAMPLED_PROMPTS))
    prompts = (plan.request(index, plan.first_room).prompt for index in indices)
    return len(plan.documents) * mean(map(plan.model.window.count, prompts))
