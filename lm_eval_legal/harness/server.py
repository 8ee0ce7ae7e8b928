"""Sends the pack's requests to a server. A request that fails is sent again, and never passes for a reply."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import groupby, islice
from typing import Any

from lm_eval_legal.harness import patches
from lm_eval_legal.harness.backend import Backend
from lm_eval_legal.harness.server_facts import ServerFacts
from lm_eval_legal.messages import LegalError, progress_bar
from lm_eval_legal.protocol.identity import without_credentials
from lm_eval_legal.protocol.model import Ending, Reply
from lm_eval_legal.protocol.plan import Request, Room

# A self-hosted server fills these in from the model's own settings, and deletes special tokens.
_AS_ON_LOCAL_BACK_ENDS = {
    "repetition_penalty": 1.0,
    "presence_penalty": 0.0,
    "frequency_penalty": 0.0,
    "skip_special_tokens": False,
    "spaces_between_special_tokens": False,
}
_REFUSED = (400, 422)
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 0.5, 60
_LEAST_LOWERED_LIMIT = 1024
# After so many requests in a row without any answer, the server is taken to be down.
_MOST_UNANSWERED = 50
_AT_LIMIT = {"length", "max_tokens", "model_length", "model_context_window_exceeded"}
_FAILED = {"content_filter", "error", "abort", "refusal", "insufficient_system_resource"}


class _CallError(Exception):
    """A call that brought no answer."""

    def __init__(self, error: Exception) -> None:
        response = getattr(error, "response", None)
        self.status = getattr(response, "status_code", None) or getattr(error, "status_code", None)
        self.retry_after = str((getattr(response, "headers", None) or {}).get("Retry-After", ""))
        text = f"HTTP {self.status}: {response.text}" if hasattr(response, "text") else repr(error)  # type: ignore[union-attr]
        super().__init__(without_credentials(text)[:400])


class Server:
    def __init__(self, backend: Backend, facts: ServerFacts) -> None:
        self._backend, self._lm = backend, backend.lm
        # Arguments that the pack adds, for as long as the server takes them.
        self._extras: dict[str, Any] = {}
        if backend.is_self_hosted or facts.is_vllm:
            self._extras = dict(_AS_ON_LOCAL_BACK_ENDS)
            if backend.takes_messages and backend.template_options:
                self._extras["chat_template_kwargs"] = dict(backend.template_options)
        self._unanswered = 0
        self._stopped = threading.Event()

    def send(self, requests: Sequence[Request], on_reply: Callable[[int, Reply], None]) -> None:
        """Calls `on_reply` with each request's number and reply, as the replies come."""
        batches, workers = self._batches(requests), max(1, self._lm._concurrent)
        flying: dict[Future[list[Reply]], list[int]] = {}
        pool = ThreadPoolExecutor(workers)
        with patches.mended_payloads(self._lm), progress_bar("Requesting", total=len(requests)) as bar:
            try:
                while True:
                    # Prompts are tokenised only as they are needed, and in this thread.
                    for batch in islice(batches, 2 * workers - len(flying)):
                        prompts = [self._as_sent(requests[number]) for number in batch]
                        flying[pool.submit(self._ask, prompts, requests[batch[0]])] = batch
                    if not flying:
                        return
                    for done in wait(flying, return_when=FIRST_COMPLETED).done:
                        for number, reply in zip(flying.pop(done), done.result(), strict=True):
                            on_reply(number, reply)
                            bar.update()
            except BaseException:
                self._stopped.set()
                raise
            finally:
                pool.shutdown(cancel_futures=True)

    def _batches(self, requests: Sequence[Request]) -> Iterator[list[int]]:
        """Groups the requests that have the same arguments, since only those can share a call."""
        size = 1 if self._backend.takes_messages else self._lm._batch_size
        numbers = list(range(len(requests)))
        if size > 1:
            numbers.sort(key=lambda n: (requests[n].plan.task.spec.name, requests[n].generation["until"]))
        for _, alike in groupby(numbers, lambda number: requests[number].generation):
            while batch := list(islice(alike, size)):
                yield batch

    def _as_sent(self, request: Request) -> Any:
        tokens = request.plan.model.tokens
        if self._backend.takes_ids:
            return tokens.encode(request.prompt) if tokens else self._lm.tok_encode(request.prompt)
        return tokens.without_start(request.prompt) if tokens else request.prompt

    def _ask(self, prompts: Sequence[Any], request: Request) -> list[Reply]:
        """Tries `max_retries` times, each time with the prompts that have no reply yet."""
        replies = [failure("the run was stopped")] * len(prompts)
        pause, is_answered = 0.0, False
        for attempt in range(max(1, self._lm.max_retries)):
            missing = [place for place, reply in enumerate(replies) if reply.ending is Ending.FAILED]
            if not missing or self._stopped.wait(min(pause, _LONGEST_WAIT_SECONDS)):
                break
            pause = _FIRST_WAIT_SECONDS * 2**attempt
            try:
                new, is_answered = self._within_limit([prompts[place] for place in missing], request), True
            except _CallError as error:
                new, is_answered = [failure(str(error))] * len(missing), error.status in _REFUSED
                pause = max(pause, int(error.retry_after) if error.retry_after.isdecimal() else 0)
            for place, reply in zip(missing, new, strict=True):
                replies[place] = reply
        self._unanswered = 0 if is_answered else self._unanswered + 1
        if self._unanswered >= _MOST_UNANSWERED:
            raise LegalError(
                f"The server has stopped answering ({replies[-1].error}). With --use_cache, a rerun keeps the "
                "replies so far."
            )
        return replies

    def _within_limit(self, prompts: Sequence[Any], request: Request) -> list[Reply]:
        """Halves the room for reasoning while the server refuses it. It may have a lower limit of its own."""
        limit = request.limit
        while True:
            try:
                replies = self._with_extras(prompts, request.generation | {"max_gen_toks": limit})
            except _CallError as error:
                limit //= 2
                may_lower = request.room is Room.REASONING and limit >= _LEAST_LOWERED_LIMIT
                if error.status not in _REFUSED or not may_lower:
                    raise
            else:
                lowered = limit if limit < request.limit else None
                return [replace(reply, lowered_limit=lowered) for reply in replies]

    def _with_extras(self, prompts: Sequence[Any], generation: Mapping[str, Any]) -> list[Reply]:
        """Drops the extra arguments that a refusal names, or all of them, and goes on so if that mends it."""
        extras = self._extras
        while True:
            try:
                replies = self._call(prompts, {**extras, **generation})
            except _CallError as error:
                if error.status not in _REFUSED or not extras:
                    raise
                named = {name for name in extras if name in str(error)} or extras.keys()
                extras = {name: value for name, value in extras.items() if name not in named}
            else:
                self._extras = extras
                return replies

    def _call(self, prompts: Sequence[Any], generation: Mapping[str, Any]) -> list[Reply]:
        try:
            answer = self._lm.model_call(messages=list(prompts), generate=True, gen_kwargs=dict(generation))
            replies = read_answer(answer, len(prompts)) or [
                Reply(text, Ending.UNKNOWN) if text else failure("the server sent an empty reply")
                for text in self._lm.parse_generations(outputs=answer)
            ]
        except Exception as error:  # Each client library has errors of its own.
            raise _CallError(error) from error
        if len(replies) != len(prompts):
            return [
                failure(f"the server sent {len(replies)} replies to {len(prompts)} prompts") for _ in prompts
            ]
        return [replace(reply, tokens=_tokens_of_each(answer, len(prompts))) for reply in replies]


def _tokens_of_each(answer: Any, count: int) -> tuple[int, int] | None:
    """Shares out the tokens that a server has counted for a call. They include reasoning that it hides."""
    usage = (answer.get("usage") if isinstance(answer, dict) else None) or {}
    read = usage.get("prompt_tokens", usage.get("input_tokens"))
    written = usage.get("completion_tokens", usage.get("output_tokens"))
    if isinstance(read, int) and isinstance(written, int):
        return round(read / count), round(written / count)
    return None


def sent_temperature(backend: Backend, generation: Mapping[str, Any]) -> float:
    """Gives the temperature in a request with these arguments. Some API classes set their own."""
    prompt = [{"role": "user", "content": "a"}] if backend.takes_messages else "a"
    with patches.mended_payloads(backend.lm):
        payload = backend.lm._create_payload(prompt, generate=True, gen_kwargs={**generation, "until": []})
    return float(payload.get("temperature", generation.get("temperature")) or 0)


def failure(why: str) -> Reply:
    return Reply("", Ending.FAILED, error=why)


def read_answer(answer: Any, count: int) -> list[Reply] | None:
    """Gives the replies to `count` prompts. None for a shape that only the back end's own class can read."""
    if not isinstance(answer, dict):
        return None
    if answer.get("error"):
        return [failure(f"the server reported {str(answer['error'])[:200]}")] * count
    if "choices" in answer:
        choices = {choice.get("index", place): choice for place, choice in enumerate(answer["choices"] or [])}
        usage = answer.get("usage") or {}
        details = usage.get("completion_tokens_details") or {}
        has_reasoned = bool(details.get("reasoning_tokens") or usage.get("reasoning_tokens"))
        return [_of_choice(choices.get(index) or {}, has_reasoned) for index in range(count)]
    if isinstance(answer.get("content"), list):
        return [_of_blocks(answer["content"], answer.get("stop_reason"))]
    return None


def _of_choice(choice: dict[str, Any], has_reasoned: bool) -> Reply:
    reason = choice.get("finish_reason")
    if not (message := choice.get("message")):
        return _reply(choice.get("text"), reason, has_reasoned=False)
    has_reasoned |= bool(message.get("reasoning_content") or message.get("reasoning"))
    content = message.get("content")
    if isinstance(content, list):
        return _of_blocks(content, reason, has_reasoned)
    # A chat model that has used all its tokens on no text has spent them on reasoning.
    return _reply(content, reason, has_reasoned or (not content and reason in _AT_LIMIT))


def _of_blocks(blocks: list[dict[str, Any]], reason: str | None, has_reasoned: bool = False) -> Reply:
    texts = [block["text"] for block in blocks if block.get("type", "text") == "text"]
    has_reasoned |= any("thinking" in block.get("type", "") for block in blocks)
    text = "".join(texts) if texts or reason == "stop_sequence" else None
    return _reply(text, reason, has_reasoned or (not text and reason in _AT_LIMIT))


def _reply(text: str | None, reason: str | None, has_reasoned: bool) -> Reply:
    if reason in _FAILED:
        return failure(f"the server ended the reply with {reason!r}")
    # An empty text with a reason is a model that wrote nothing.
    if not has_reasoned and (text is None or (not text and not reason)):
        return failure("the server sent an empty reply")
    ending = Ending.AT_LIMIT if reason in _AT_LIMIT else Ending.FINISHED if reason else Ending.UNKNOWN
    return Reply(text or "", ending, hidden_reasoning=has_reasoned)
