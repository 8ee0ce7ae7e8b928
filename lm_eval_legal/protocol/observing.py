"""Tells from one reply whether the model reasoned, whether it has finished, and which part is to be scored."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from lm_eval_legal.protocol.model import Ending, Reply
from lm_eval_legal.protocol.plan import Request, Room
from lm_eval_legal.protocol.task import Scores
from lm_eval_legal.scoring.reasoning import (
    UNFINISHED,
    closing_tag,
    leading_opener,
    opens_reasoning,
    split_reasoning,
)

# A reply copies its document if this share of its phrases of so many words stand there.
_COPIED_SHARE, _PHRASE_WORDS = 0.75, 4


class Thought(Enum):
    NONE = auto()
    # The reply begins with an unknown tag, which may open reasoning or hold the answer.
    SUSPECTED = auto()
    SEEN = auto()


@dataclass(frozen=True)
class Observation:
    request: Request
    reply: Reply
    # The reply as it is scored and logged. The scorer itself removes reasoning between known tags.
    scored: str
    thought: Thought = Thought.NONE
    closer: str | None = None
    # The reasoning has not been closed, perhaps because a stop string fired inside it.
    is_open: bool = False

    @property
    def is_at_limit(self) -> bool:
        return self.reply.ending is Ending.AT_LIMIT

    @property
    def has_failed(self) -> bool:
        return self.reply.ending is Ending.FAILED

    @cached_property
    def scores(self) -> Scores:
        request = self.request
        return request.plan.task.scorer.score(self.scored, request.document.gold, request.text)

    @property
    def has_answer(self) -> bool:
        return not self.scores["unparsed"]

    @cached_property
    def may_be_stopped(self) -> bool:
        """Whether a stop string may have fired in reasoning or notes, before the answer."""
        request = self.request
        if not request.generation.get("until"):
            return False
        if self.is_open or self.is_at_limit or not request.plan.stops_at_rank:
            return self.is_open
        return request.plan.task.scorer.was_stopped_early(self.scored, request.document.gold, request.text)

    @property
    def needs_room(self) -> bool:
        """Whether more tokens, or no stop strings, may change the score."""
        if self.has_failed or self.request.constraint:
            return False
        if self.may_be_stopped:
            return True
        return self.is_at_limit and (self.thought is not Thought.NONE or not self._is_settled)

    @property
    def copies_document(self) -> bool:
        """Whether the reply has hardly any words of its own, and no sign of reasoning."""
        known, written = set(_phrases(self.request.text)), _phrases(self.reply.text)
        copied = sum(phrase in known for phrase in written)
        return self.thought is Thought.NONE and copied > _COPIED_SHARE * len(written)

    @property
    def _is_settled(self) -> bool:
        """Whether the reply began with its answer, and got to the last rank that a metric reads."""
        ranks, answer = self.request.plan.task.ranks_read(self.request.document), self.scores.get("answer")
        is_whole = not ranks or (isinstance(answer, list) and len(answer) >= ranks)
        return is_whole and _begins_with_answer(self.request, self.scored)


def observe(request: Request, reply: Reply) -> Observation:
    seen = _observe(request, reply)
    if request.generation.get("until") or seen.is_open:
        return seen
    # The user's stop strings were held back from the reasoning, and still apply to the answer.
    for stop in filter(None, request.plan.users_stops):
        seen = replace(seen, scored=split_reasoning(seen.scored).answer.lstrip().partition(stop)[0])
    return seen


def _observe(request: Request, reply: Reply) -> Observation:
    text, cues = reply.text, request.plan.model.cues
    as_written = Observation(request, reply, text)
    known = split_reasoning(text)
    if known.is_open and not known.answer.strip():
        return replace(as_written, thought=Thought.SEEN, is_open=True)
    if cues.closer and cues.closer in text:
        answer = text.rpartition(cues.closer)[2].lstrip()
        return replace(as_written, scored=answer, thought=Thought.SEEN, closer=cues.closer)
    if known.closer:
        thought = Thought.SEEN if known.has_reasoning else Thought.NONE
        return replace(as_written, thought=thought, closer=known.closer)
    if reply.hidden_reasoning:
        return replace(as_written, thought=Thought.SEEN, is_open=not text.strip())
    opener = cues.opener or leading_opener(text)
    if tag := closing_tag(text, opener):
        return _after_unknown_tags(as_written, tag[0], inside=text[: tag.start()], after=text[tag.end() :])
    # Only a reply that ran out of tokens is unfinished. One that the model ended is its answer.
    unfinished = replace(as_written, scored=UNFINISHED + text) if as_written.is_at_limit else as_written
    if opener:
        thought = Thought.SEEN if opens_reasoning(opener) else Thought.SUSPECTED
        return replace(unfinished, thought=thought, is_open=True)
    if request.room is Room.REASONING and as_written.is_at_limit and not _begins_with_answer(request, text):
        return unfinished
    return as_written


def _after_unknown_tags(whole: Observation, closer: str, inside: str, after: str) -> Observation:
    """Takes unknown tags for reasoning if an answer follows them. Otherwise they may hold the answer."""
    rest = replace(whole, scored=after.lstrip(), thought=Thought.SEEN, closer=closer)
    if rest.has_answer:
        return rest
    inside = inside.strip().removeprefix(leading_opener(inside) or "")
    is_all_inside = not after.strip() and not whole.is_at_limit
    holds_answer = is_all_inside or _begins_with_answer(whole.request, inside)
    return replace(
        whole,
        scored=inside if holds_answer else rest.scored,
        thought=Thought.SUSPECTED if whole.is_at_limit else Thought.NONE,
    )


def _phrases(text: str) -> list[tuple[str, ...]]:
    words = text.split()
    return [tuple(words[start : start + _PHRASE_WORDS]) for start in range(len(words) - _PHRASE_WORDS + 1)]


def _begins_with_answer(request: Request, reply: str) -> bool:
    return request.plan.task.scorer.begins_with_answer(reply, request.text)
