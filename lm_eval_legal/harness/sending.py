"""Gets a reply to each of the pack's requests, from the cache or from the back end."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from math import inf
from typing import Any

from lm_eval_legal.harness import patches
from lm_eval_legal.harness.backend import Backend, Engine
from lm_eval_legal.harness.likelihoods import weigh
from lm_eval_legal.harness.metering import Meter
from lm_eval_legal.harness.reply_cache import ReplyCache
from lm_eval_legal.harness.requests import LegalInstance, in_parts
from lm_eval_legal.harness.server import Server, failure
from lm_eval_legal.io.memory import available_memory
from lm_eval_legal.messages import LegalError, log, progress
from lm_eval_legal.protocol.model import Ending, Reply
from lm_eval_legal.protocol.plan import Request

# The run stops if this many of its first requests fail and none has succeeded.
_FIRST_REQUESTS = 8
# A reply may come to a few tokens fewer when it is tokenised again.
_RECOUNT_SHARE = 0.95
# While an engine tokenises a call, each token has an id, a string and offsets. A token may be one character.
_BYTES_PER_CHAR = 120
_MOST_PART_CHARS = 20_000_000


class Sender:
    def __init__(self, backend: Backend, server: Server | None, cache: ReplyCache) -> None:
        self._backend, self._server, self._cache = backend, server, cache
        self._has_any_reply = False
        self.meter = Meter()

    def send(self, requests: Sequence[Request]) -> list[Reply]:
        """Gets the replies. What has failed is sent once more at the end, when a short outage may be over."""
        cached = (self._cache.get(request) for request in progress(requests, "Reading the cache"))
        replies = {number: reply for number, reply in enumerate(cached) if reply}
        self._has_any_reply |= bool(replies)
        if replies:
            log.info(f"{len(replies):,} of {len(requests):,} replies are in the cache.")
        from_cache, start = set(replies), time.perf_counter()
        try:
            self._fill(
                requests, [number for number in range(len(requests)) if number not in replies], replies
            )
            self._fill(requests, [n for n in sorted(replies) if replies[n].ending is Ending.FAILED], replies)
        finally:
            self._cache.commit()
        in_order = [replies[number] for number in range(len(requests))]
        self.meter.note(requests, in_order, from_cache, time.perf_counter() - start)
        return in_order

    def _fill(self, requests: Sequence[Request], numbers: list[int], replies: dict[int, Reply]) -> None:
        first = numbers[:_FIRST_REQUESTS]

        def on_reply(place: int, reply: Reply) -> None:
            if replies.get(numbers[place]) != reply:
                self._cache.put(requests[numbers[place]], reply)
            replies[numbers[place]] = reply
            self._has_any_reply |= reply.ending is not Ending.FAILED
            if not self._has_any_reply and all(number in replies for number in first):
                raise LegalError(
                    f"The first {len(first)} requests all failed: {reply.error}. Check the server, and its "
                    "address, key and model name."
                )

        chosen = [requests[number] for number in numbers]
        if chosen and chosen[0].candidates:
            weigh(self._backend, chosen, on_reply)
        elif chosen:
            (self._server.send if self._server else self._generate)(chosen, on_reply)

    def _generate(self, requests: Sequence[Request], on_reply: Callable[[int, Reply], None]) -> None:
        """Runs a local back end, and reports each reply as soon as the back end has it."""
        instances = list(map(self._instance, requests))
        # A back end tells only the prompt of a reply that it has finished, and two documents may be the same.
        counts = Counter(request.prompt for request in requests if isinstance(request.prompt, str))
        by_prompt = {
            request.prompt: place
            for place, request in enumerate(requests)
            if isinstance(request.prompt, str) and counts[request.prompt] == 1
        }

        def report(place: int, text: str | None) -> None:
            if text is None:
                on_reply(place, failure("the back end gave no reply"))
            else:
                ending = instances[place].ending or _ending(requests[place], text, endings)
                # A batch shares only the stop strings that all its rows have.
                for stop in set(requests[place].generation.get("until", ())) - set(
                    instances[place].args[1].get("until", ())
                ):
                    if stop in text:
                        text, ending = text.partition(stop)[0], Ending.FINISHED
                on_reply(place, Reply(text, ending))

        def on_text(prompt: Any, text: str) -> None:
            if isinstance(prompt, str) and prompt in by_prompt:
                report(by_prompt[prompt], text)

        sizes = [len(str(request.prompt)) for request in requests]
        with patches.generating(self._backend, requests, on_text) as endings:
            for part in in_parts(sizes, self._most_chars(), self._backend.part_size):
                if len(part) < len(requests):
                    log.info(f"Requests {part.start + 1:,} to {part.stop:,} of {len(requests):,}")
                texts = self._backend.lm.generate_until(instances[part.start : part.stop])
                for place, text in zip(part, texts, strict=True):
                    report(place, text)

    def _most_chars(self) -> float:
        """Gives the size of a call. One that loads the model anew is as large as the host's memory allows."""
        if not self._backend.tokenises_call_at_once:
            return inf
        fitting = available_memory() / 2 / _BYTES_PER_CHAR
        return fitting if self._backend.reloads_for_each_call else min(fitting, _MOST_PART_CHARS)

    def _instance(self, request: Request) -> LegalInstance:
        instance = LegalInstance.of(request)
        if self._backend.engine is Engine.TRANSFORMERS and request.generation.get("do_sample"):
            instance.args[1].setdefault("top_k", 0)  # transformers alone would sample from the best 50.
        if (
            self._backend.batches_equal_requests
            and request.generation.get("until")
            and patches.can_stop_rows(request)
        ):
            instance.args[1]["until"] = list(request.plan.generation["until"])
        return instance


def _ending(request: Request, text: str, endings: patches.Endings) -> Ending:
    window = request.plan.model.window
    if endings.is_watched:
        is_at_limit = endings.unended.get(text, 0) >= request.limit
    elif window:
        enough = _RECOUNT_SHARE * request.limit
        is_at_limit = len(text.encode(errors="replace")) >= enough and window.count(text) >= enough
    else:
        return Ending.UNKNOWN
    return Ending.AT_LIMIT if is_at_limit else Ending.FINISHED
