"""Keeps vLLM's engines fed from a stream of jobs, and hands each back as soon as it is done."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from math import ceil

from lm_eval_legal.harness.patches import check_finish_reason
from lm_eval_legal.messages import LegalError
from lm_eval_legal.models.vllm.engines import LocalEngines, RayEngines
from lm_eval_legal.models.vllm.jobs import Job

_MOST_CALLS_PER_ENGINE = 1024
# vLLM numbers its own requests from 0 too.
_names = map("legal-{}".format, count())


def run_jobs(engines: LocalEngines | RayEngines, jobs: Iterable[Job], total: int) -> Iterator[Job]:
    """Yields each job when it is done. One is taken, and so tokenised, only when an engine has room."""
    waiting = iter(jobs)
    # Each engine's calls by name, with their job and their number in it.
    flying: list[dict[str, tuple[Job, int]]] = [{} for _ in range(engines.count)]
    unanswered: list[Counter[Job]] = [Counter() for _ in range(engines.count)]
    most_jobs = ceil(total / engines.count)
    # The prefix of the last job that each engine has taken.
    prefixes: list[list[int]] = [[] for _ in range(engines.count)]

    def feed(engine: int, ready: list[Job]) -> None:
        load = sum(job.load for job in (*unanswered[engine], *ready))
        with_new_prefix = set()
        while (
            load <= engines.cache_tokens  # An idle engine gets a job even if it reports no cache.
            and len(unanswered[engine]) + len(ready) < most_jobs
            and len(flying[engine]) + len(ready) < _MOST_CALLS_PER_ENGINE
            and (job := next(waiting, None))
        ):
            ready.append(job)
            load += job.load
            if (prefix := job.prompt[: job.shared]) != prefixes[engine]:
                prefixes[engine] = prefix
                with_new_prefix.add(job)
        calls = {}
        for job in ready:
            for number, call in enumerate(job.next_calls()):
                is_first = job in with_new_prefix and not number
                calls[name := next(_names)] = call._replace(prefix_length=job.shared if is_first else 0)
                flying[engine][name] = job, number
                unanswered[engine][job] += 1
        if flying[engine]:
            engines.start(engine, calls)

    try:
        for engine in range(engines.count):
            feed(engine, [])
        while any(flying):
            engine, outputs = engines.wait()
            if not outputs:
                raise LegalError(f"vLLM lost {len(flying[engine])} requests. Its log above has the cause.")
            answered = []
            for output in outputs:
                job, number = flying[engine].pop(output.request_id)
                check_finish_reason(output.outputs[0].finish_reason)
                job.receive(number, output)
                unanswered[engine][job] -= 1
                if unanswered[engine][job]:
                    continue
                del unanswered[engine][job]
                if job.done:
                    yield job
                else:
                    answered.append(job)
            feed(engine, answered)
    finally:
        for engine, left in enumerate(flying):
            if left:
                with suppress(Exception):  # The engine may be dead; the first error says why.
                    engines.abort(engine, list(left))
