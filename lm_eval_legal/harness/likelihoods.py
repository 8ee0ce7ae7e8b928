"""Gets the likelihoods of a request's candidates: in one pass on the pack's back ends, and else one by one."""

from collections.abc import Callable, Iterator, Sequence
from math import inf, isnan
from statistics import mean
from typing import Any

from lm_eval_legal.harness import patches
from lm_eval_legal.harness.backend import Backend, Engine
from lm_eval_legal.harness.requests import LegalInstance, in_parts, likelihood_instances
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.protocol.identity import without_credentials
from lm_eval_legal.protocol.model import Candidates, Ending, Likelihoods, Reply
from lm_eval_legal.protocol.plan import Plan, Request

_MOST_PART_CHARS = 20_000_000
_SAMPLED_PROMPTS = 4


def weigh(backend: Backend, requests: Sequence[Request], on_reply: Callable[[int, Reply], None]) -> None:
    """Calls `on_reply` with each request's number and reply, as the replies come."""
    weighing = _in_one_pass if backend.searches_labels else _one_by_one
    with patches.weighing(backend, requests):
        for number, likelihoods, tokens in weighing(backend, requests):
            values = [likelihoods.gold, *(value for _, value in likelihoods.best)]
            if any(map(isnan, values)) or likelihoods.gold == -inf:
                raise LegalError(
                    f"The model gave no finite likelihood for {requests[number].document.id}. In float16 its numbers "
                    "may overflow; try dtype=bfloat16 or float32."
                )
            on_reply(number, Reply("", Ending.FINISHED, tokens=tokens, likelihoods=likelihoods))


def _in_one_pass(backend: Backend, requests: Sequence[Request]) -> Iterator[tuple[int, Likelihoods, Any]]:
    for number, likelihoods in backend.lm.search_labels(list(map(LegalInstance.of, requests))):
        yield number, likelihoods, None


def _one_by_one(backend: Backend, requests: Sequence[Request]) -> Iterator[tuple[int, Likelihoods, Any]]:
    """Sends the harness's own request for each candidate. The other back ends must agree with this."""
    texts = [_texts(request.candidates) for request in requests if request.candidates]
    sizes = [len(request.prompt) * len(own) for request, own in zip(requests, texts, strict=True)]
    for part in in_parts(sizes, _MOST_PART_CHARS):
        instances = [one for number in part for one in likelihood_instances(requests[number], texts[number])]
        values = iter(_loglikelihoods(backend, instances))
        for number in part:
            request, by_text = requests[number], {text: next(values) for text in texts[number]}
            candidates = request.candidates
            assert candidates
            by_line = (
                dict(enumerate(map(by_text.__getitem__, candidates.lines.texts))) if candidates.depth else {}
            )
            window = request.plan.model.window
            tokens = (window.count(request.prompt) * len(by_text), 0) if window else None
            yield number, Likelihoods.of(by_line, candidates.depth, by_text[candidates.gold]), tokens


def _texts(candidates: Candidates) -> Sequence[str]:
    lines = candidates.lines.texts if candidates.depth else ()
    return lines if candidates.gold in lines else (*lines, candidates.gold)


def _loglikelihoods(backend: Backend, instances: list[Any]) -> list[float]:
    try:
        values = [float(value) for value, _ in backend.lm.loglikelihood(instances)]
    except NotImplementedError:
        raise without_likelihoods(backend) from None
    except Exception as error:  # Each client library has errors of its own.
        if backend.engine is not Engine.SERVER:
            raise
        raise LegalError(
            f"The server gave no likelihoods ({without_credentials(repr(error)):.300}). It must return the "
            "log-probabilities of a prompt, with echo. With --use_cache, a rerun keeps the documents so far."
        ) from None
    # The harness sums an empty list where a server has ignored `echo`.
    if backend.engine is Engine.SERVER and not any(values):
        raise LegalError(
            "The server returned no log-probabilities for the prompt. Use one that supports `echo`."
        )
    return values


def without_likelihoods(backend: Backend) -> LegalError:
    return LegalError(
        f"{backend.name} gives no likelihoods, which legal_base and legal_decoding=likelihood need. A chat API never "
        "does. Use hf, vllm, legal-hf, legal-vllm, or local-completions with a tokenizer."
    )


def announce_cost(backend: Backend, plans: Sequence[Plan]) -> None:
    """Warns where each label makes the model read the whole prompt again."""
    ranking = [plan for plan in plans if plan.task.by_likelihood and not plan.task.is_gold_only]
    if backend.searches_labels or not ranking:
        return
    requests, once, repeated = 0, 0.0, 0.0
    for plan in ranking:
        sample = list(map(plan.request, range(min(_SAMPLED_PROMPTS, len(plan.documents)))))
        count = plan.model.window.count if plan.model.window else len
        size = len(plan.documents) * mean(count(request.prompt) for request in sample)
        copies = max(len(_texts(request.candidates)) for request in sample if request.candidates)
        requests, once, repeated = (
            requests + copies * len(plan.documents),
            once + size,
            repeated + copies * size,
        )
    unit = "tokens" if ranking[0].model.window else "characters"
    log.warning(
        f"legal_decoding=likelihood makes {backend.name} read each prompt once for every label: about {requests:,} "
        f"requests and {repeated:,.0f} {unit}. --model legal-hf or legal-vllm gives the same scores from at most about "
        f"{once:,.0f} {unit}, {repeated / once:,.0f} times fewer."
    )
