"""Reads a server's answer in OpenAI's or Anthropic's shape: the text, how it ended, and hidden reasoning."""

from typing import Any

from lm_eval_legal.protocol.model import Ending, Reply

_AT_LIMIT = {"length", "max_tokens", "model_length", "model_context_window_exceeded"}
_FAILED = {"content_filter", "error", "abort", "refusal", "insufficient_system_resource"}


def failure(why: str) -> Reply:
    return Reply("", Ending.FAILED, error=why)


def read_answer(answer: Any, count: int) -> list[Reply] | None:
    """The replies to `count` prompts. None for a shape that only the back end's own class can read."""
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
