"""Measures what each task of a run costs, in tokens and in the time spent waiting for the model."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

from lm_eval_legal.protocol.model import Ending, Reply
from lm_eval_legal.protocol.plan import Request
from lm_eval_legal.protocol.record import Cost

# Tokenising every prompt again would double the pack's own work.
_MOST_COUNTED = 128


class Meter:
    def __init__(self) -> None:
        # Each task's part in each call of the back end.
        self._parts: dict[str, list[Cost]] = defaultdict(list)

    def note(
        self, requests: Sequence[Request], replies: Sequence[Reply], cached: Collection[int], seconds: float
    ) -> None:
        """Notes one call. Its tasks share the time in proportion to the characters that were read and written."""
        by_task = defaultdict(list)
        for number, request in enumerate(requests):
            by_task[request.plan.task.spec.name].append(number)
        sizes = [
            0 if number in cached else len(str(request.prompt)) + len(reply.text)
            for number, (request, reply) in enumerate(zip(requests, replies, strict=True))
        ]
        for name, numbers in by_task.items():
            share = sum(sizes[number] for number in numbers) / max(1, sum(sizes))
            # A resumed run must not pass for a fast one.
            is_timed = not any(number in cached for number in numbers)
            answered = [(requests[n], replies[n]) for n in numbers if replies[n].ending is not Ending.FAILED]
            self._parts[name].append(Cost(share * seconds if is_timed else None, *_tokens(answered)))

    def cost(self, name: str, share: Callable[[list[Any]], list[Any]]) -> Cost:
        """Gives a task's cost over all processes, which work at the same time."""
        times = share([Cost.total(self._parts[name]).seconds])
        total = Cost.total(share(self._parts[name]))
        return Cost(None if None in times else round(max(times), 6), total.tokens_read, total.tokens_written)


def _tokens(answered: Sequence[tuple[Request, Reply]]) -> tuple[int | None, int | None]:
    """Gives the tokens read and written, by the server's count or else by the tokenizer's."""
    reported = [reply.tokens for _, reply in answered if reply.tokens]
    if len(reported) == len(answered):
        return sum(read for read, _ in reported), sum(written for _, written in reported)
    window = answered[0][0].plan.model.window
    if not window or not window.is_exact:
        return None, None
    start = window.count("")
    return (
        _count([request.prompt for request, _ in answered], window.count),
        _count([reply.text for _, reply in answered], lambda text: window.count(text) - start),
    )


def _count(texts: Sequence[Any], count: Callable[[Any], int]) -> int:
    """Counts the tokens of evenly spaced texts, and scales them to all by their characters."""
    counted = texts[:: (len(texts) - 1) // _MOST_COUNTED + 1]
    chars, counted_chars = (sum(len(str(text)) for text in part) for part in (texts, counted))
    return round(sum(map(count, counted)) * chars / max(1, counted_chars))
