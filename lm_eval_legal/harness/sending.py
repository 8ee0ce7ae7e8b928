"""Gets a reply to each of the pack's requests, from the cache or from the back end."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from lm_eval_legal.harness import patches
from lm_eval_legal.harness.backend import Backend, Engine
from lm_eval_legal.harness.metering import Meter
from lm_eval_legal.harness.reply_cache import ReplyCache
from lm_eval_legal.harness.requests import LegalInstance
from lm_eval_legal.harness.server import Server, failure
from lm_eval_legal.messages import LegalError, log, progress
from lm_eval_legal.protocol.model import Ending, Reply
from lm_eval_legal.protocol.plan import Request

# The run stops if this many of its first requests fail and none has succeeded.
_FIRST_REQUESTS = 8
# A reply may come to a few tokens fewer when it is tokenised again.
_RECOUNT_SHARE = 0.95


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

        if numbers:
            send = self._server.send if self._server else self._generate
            send([requests[number] for number in numbers], on_reply)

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
                on_reply(place, Reply(text, ending))

        def on_text(prompt: Any, text: str) -> None:
            if isinstance(prompt, str) and prompt in by_prompt:
                report(by_prompt[prompt], text)

        size = self._backend.part_size or len(requests)
        with patches.generating(self._backend, requests[0].plan.model.tokens, on_text) as endings:
            for start in range(0, len(requests), size):
                part = instances[start : start + size]
                if len(part) < len(requests):
                    log.info(f"Requests {start + 1:,} to {start + len(part):,} of {len(requests):,}")
                texts = self._backend.lm.generate_until(part)
                for place, text in zip(range(start, start + len(part)), texts, strict=True):
                    report(place, text)

    def _instance(self, request: Request) -> LegalInstance:
        instance = LegalInstance.of(request)
        if self._backend.engine is Engine.TRANSFORMERS and request.generation.get("do_sample"):
            instance.args[1].setdefault("top_k", 0)  # transformers alone would sample from the best 50.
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
