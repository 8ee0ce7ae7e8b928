"""Hands the pack's requests to a stock back end in a way that it can bear. Other tasks' pass unchanged."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from lm_eval_legal.harness.backend import is_a
from lm_eval_legal.harness.requests import LegalInstance
from lm_eval_legal.messages import log

_PART_REQUESTS = 1024
# An engine empties at the end of each part, so a part is several batches.
_PART_BATCHES = 8


def part_size(lm: Any) -> int | None:
    """How many requests the back end gets at once. None for all of them."""
    if is_a(lm, "TemplateAPI") and lm.tokenized_requests:
        return _PART_REQUESTS  # It would hold the tokens of the whole run.
    # It stores no reply where the cache looks until all are done. Replicas would load anew for each part.
    if (
        is_a(lm, "VLLM")
        and not is_a(lm, "LegalVLLM")
        and lm.cache_hook.dbdict is not None
        and lm.data_parallel_size <= 1
    ):
        return _PART_REQUESTS if lm.batch_size == "auto" else _PART_BATCHES * lm.batch_size
    return None


def adapt(lm: Any) -> Callable[[], None]:
    """Gives the function that leaves the model as it was."""
    if not part_size(lm) and not _overrides_reply_limit(lm):
        return lambda: None
    if not isinstance(lm.generate_until, _Generate):
        lm.generate_until = _Generate(lm)
    return lm.generate_until.release


class _Generate:
    def __init__(self, lm: Any) -> None:
        self._lm, self._stock, self._was_own = lm, lm.generate_until, "generate_until" in vars(lm)

    def release(self) -> None:
        if self._lm.generate_until is self:
            del self._lm.generate_until
            if self._was_own:
                self._lm.generate_until = self._stock

    def __call__(self, requests: list[Any], **options: Any) -> list[str]:
        ours = {place: one for place, one in enumerate(requests) if isinstance(one, LegalInstance)}
        others = [request for place, request in enumerate(requests) if place not in ours]
        with _reply_limit_honoured(self._lm):
            replies = dict(self._in_parts(ours, options)) if ours else {}
        rest = iter(self._stock(others, **options) if others else ())
        return [replies[place] if place in ours else next(rest) for place in range(len(requests))]

    def _in_parts(self, requests: Mapping[int, Any], options: dict[str, Any]) -> Iterator[tuple[int, str]]:
        size = part_size(self._lm) or len(requests)
        # An API sends only requests with the same stop strings at the same time.
        places = sorted(
            requests, key=lambda place: (requests[place].task_name, requests[place].args[1]["until"])
        )
        for start in range(0, len(places), size):
            part = places[start : start + size]
            if len(part) < len(places):
                log.info(f"Requests {start + 1:,} to {start + len(part):,} of {len(places):,}")
            for place, reply in zip(
                part, self._stock([requests[place] for place in part], **options), strict=True
            ):
                self._lm.cache_hook.add_partial("generate_until", requests[place].args, reply)
                yield place, reply


def _overrides_reply_limit(lm: Any) -> bool:
    """`hf` sets the limit as `max_length`, which a `max_new_tokens` among the model's own settings overrules."""
    return (
        is_a(lm, "HFLM")
        and getattr(getattr(lm.model, "generation_config", None), "max_new_tokens", None) is not None
    )


@contextmanager
def _reply_limit_honoured(lm: Any) -> Iterator[None]:
    if not _overrides_reply_limit(lm):
        yield
        return
    settings = lm.model.generation_config
    own, settings.max_new_tokens = settings.max_new_tokens, None
    try:
        yield
    finally:
        settings.max_new_tokens = own
