"""Keeps vLLM's engines fed from a stream of jobs, and hands each back as soon as it is done."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from math import ceil
from typing import Any

import msgspec
from vllm.sampling_params import RequestOutputKind, StructuredOutputsParams

from lm_eval_legal.harness.patches import check_finish_reason
from lm_eval_legal.messages import LegalError
from lm_eval_legal.models.constrained import ConstrainedReply
from lm_eval_legal.models.vllm.engines import LocalEngines, RayEngines
from lm_eval_legal.protocol.model import Constraint

_MOST_JOBS_PER_ENGINE = 1024
_names = map(str, count())


class Job:
    """One request to the engine."""

    # Jobs in flight may add up to this share of the cache. Those beyond it wait in the engine's queue.
    _cache_share = 2.0

    def __init__(self, index: int, prompt: list[int], parameters: Any, shared: int = 0) -> None:
        self.index, self.prompt, self.parameters = index, prompt, parameters
        self.load = (len(prompt) - shared + parameters.max_tokens) / self._cache_share
        self.done = False
        parameters.output_kind = RequestOutputKind.FINAL_ONLY

    def next_request(self) -> tuple[list[int], Any]:
        return self.prompt, self.parameters

    def receive(self, output: Any) -> None:
        self.output, self.done = output, True


class ConstrainedJob(Job):
    """A request per line, since each line has its own grammar. The prefix cache holds all before it."""

    # More would evict a document between two of its lines.
    _cache_share = 0.8

    def __init__(self, *job: Any, constraint: Constraint, tokenizer: Any) -> None:
        super().__init__(*job)
        self.reply, self._tokenizer = ConstrainedReply(constraint), tokenizer
        self._written: list[int] = []

    def next_request(self) -> tuple[list[int], Any]:
        constraint, room = self.reply.constraint, self.parameters.max_tokens - len(self._written)
        if self.reply.is_reasoning:
            segment = {
                "stop": [constraint.reasoning_closer],
                "max_tokens": max(1, constraint.reasoning_tokens),
            }
        else:
            grammar = StructuredOutputsParams(grammar=self.reply.grammar())
            segment = {"stop": [], "max_tokens": room, "structured_outputs": grammar}
        return self.prompt + self._written, msgspec.structs.replace(self.parameters, **segment)

    def receive(self, output: Any) -> None:
        completion = output.outputs[0]
        ended_by_token = completion.finish_reason == "stop" and not isinstance(completion.stop_reason, str)
        self._written += completion.token_ids[: -1 if ended_by_token else None]
        if self.reply.is_reasoning:
            self._written += self.reply.end_reasoning(self._written, self._tokenizer.decode)
        elif ended_by_token or completion.text.endswith("\n"):
            self.reply.add_line(completion.text)
        self.done = self.reply.is_complete or len(self._written) >= self.parameters.max_tokens


def run_jobs(engines: LocalEngines | RayEngines, jobs: Iterable[Job], total: int) -> Iterator[Job]:
    """Yields each job when it is done. One is taken, and so tokenised, only when an engine has room."""
    waiting = iter(jobs)
    flying: list[dict[str, Job]] = [{} for _ in range(engines.count)]
    most = min(_MOST_JOBS_PER_ENGINE, ceil(total / engines.count))

    def feed(engine: int, ready: list[Job]) -> None:
        load = sum(job.load for job in (*flying[engine].values(), *ready))
        while (
            load <= engines.cache_tokens  # An idle engine gets a job even if it reports no cache.
            and len(flying[engine]) + len(ready) < most
            and (job := next(waiting, None))
        ):
            ready.append(job)
            load += job.load
        named = {next(_names): job for job in ready}
        flying[engine] |= named
        if flying[engine]:
            engines.start(engine, [(name, *job.next_request()) for name, job in named.items()])

    try:
        for engine in range(engines.count):
            feed(engine, [])
        while any(flying):
            engine, outputs = engines.wait()
            if not outputs:
                raise LegalError(f"vLLM lost {len(flying[engine])} requests. Its log above has the cause.")
            unfinished = []
            for output in outputs:
                job = flying[engine].pop(output.request_id)
                check_finish_reason(output.outputs[0].finish_reason)
                job.receive(output)
                if job.done:
                    yield job
                else:
                    unfinished.append(job)
            feed(engine, unfinished)
    finally:
        for engine, left in enumerate(flying):
            if left:
                with suppress(Exception):  # The engine may be dead; the first error says why.
                    engines.abort(engine, list(left))
