"""Asks a model about every document, and gives more room to each reply that shows a need for it.

1. A reply gets room for an answer, or for reasoning where that is expected.
2. One that is cut short while it visibly reasons is asked for again, with room for reasoning.
3. One that is cut short for no visible reason gets a few hundred tokens more.
4. If that isn't enough, the model either reasons unmarked or babbles. A trial on a few documents tells which.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from lm_eval_legal.messages import LegalError, log, progress
from lm_eval_legal.protocol.likelihood import LikelihoodPlan, refuse_reasoning
from lm_eval_legal.protocol.model import Ending, Reply
from lm_eval_legal.protocol.observing import Observation, Thought, observe
from lm_eval_legal.protocol.plan import Plan, Request, Room, Usage
from lm_eval_legal.scoring.reasoning import closer_of, leading_opener, opens_reasoning

_TRIALS = 3
# A larger run asks about a few documents first, so that a model that reasons reads the others only once.
_FIRST_DOCUMENTS, _LARGE_RUN = 4, 64


class Ranks(NamedTuple):
    """The processes of a run. `share` gives each one the lists of all, joined."""

    rank: int = 0
    size: int = 1
    share: Callable[[list[Any]], list[Any]] = list


class Place(NamedTuple):
    """A document of a run, by the numbers of its plan and of itself."""

    plan: int
    document: int


class _Trial(NamedTuple):
    closed_and_answered: bool
    finished_and_answered: bool


class Asker:
    """Every process runs the same steps on its own documents, and they decide together."""

    def __init__(
        self, plans: Sequence[Plan], send: Callable[[Sequence[Request]], list[Reply]], ranks: Ranks
    ) -> None:
        self._plans, self._send, self._ranks = plans, send, ranks
        self._trials: list[_Trial] = []
        self.seen: dict[Place, Observation] = {}

    def ask_all(self, few_first: bool) -> None:
        """Fills `seen`. Leave out `few_first` where every call of the back end is costly."""
        places = [
            Place(number, index)
            for number, plan in enumerate(self._plans)
            for index in range(len(plan.documents))
        ]
        self._ask_constrained([place for place in places if self._plans[place.plan].task.constrained])
        self._ask_for_likelihoods([place for place in places if self._plans[place.plan].task.by_likelihood])
        tasks = [plan.task for plan in self._plans]
        free = [one for one in places if not (tasks[one.plan].constrained or tasks[one.plan].by_likelihood)]
        always_reasons = False
        if few_first and len(free) > _LARGE_RUN and self._plans[free[0].plan].first_room is Room.ANSWER:
            first, free = self._own(free[:_FIRST_DOCUMENTS]), free[_FIRST_DOCUMENTS:]
            self._ask_freely(first, always_reasons)
            rooms = self._ranks.share([self.seen[place].request.room for place in first])
            always_reasons = set(rooms) == {Room.REASONING}
        self._ask_freely(self._own(free), always_reasons)

    def usage(self, plan: int) -> Usage:
        """Gives what the replies of one task have needed, in all processes."""
        own = [(place.document, seen) for place, seen in self.seen.items() if place.plan == plan]
        rooms = dict(self._ranks.share([(index, seen.request.room) for index, seen in own]))
        thoughts = self._ranks.share(list({seen.thought for _, seen in own}))
        limits = self._ranks.share([seen.reply.lowered_limit for _, seen in own if seen.is_at_limit])
        return Usage(
            rooms={index: room for index, room in rooms.items() if room is not Room.ANSWER},
            has_reasoning=Thought.SEEN in thoughts or Room.REASONING in rooms.values(),
            lowered_limit=min(filter(None, limits), default=None),
        )

    def _ask_freely(self, places: Sequence[Place], always_reasons: bool) -> None:
        if always_reasons:
            self._require_reasoning_room({self._plans[place.plan] for place in places})
        self.seen |= self._ask(
            {
                place: self._request(place, Room.REASONING if always_reasons else None)
                for place in progress(places, "Building prompts")
            }
        )
        self._give_reasoning_room(place for place in places if self.seen[place].thought is Thought.SEEN)
        self._give_longer_room(places)
        self._give_reasoning_room(place for place in places if self.seen[place].thought is Thought.SEEN)
        self._settle_by_trial([place for place in places if self._can_use(Room.REASONING, place)])

    def _give_longer_room(self, places: Iterable[Place]) -> None:
        requests = {
            place: self._plans[place.plan].request(
                place.document, Room.LONGER, with_stops=not self.seen[place].may_be_stopped
            )
            for place in places
            if self.seen[place].request.room is Room.ANSWER and self._can_use(Room.LONGER, place)
        }
        self.seen |= self._ask(requests, "had no whole answer and get more room")

    def _give_reasoning_room(self, places: Iterable[Place]) -> None:
        waiting = [place for place in places if self.seen[place].needs_room]
        if 2 * len(waiting) > len(self.seen):
            self._require_reasoning_room({self._plans[place.plan] for place in waiting})
        requests = {
            place: self._request(place, Room.REASONING)
            for place in waiting
            if self._can_use(Room.REASONING, place)
        }
        self.seen |= self._ask(requests, "get room for reasoning")

    def _can_use(self, room: Room, place: Place) -> bool:
        """Tells whether the reply needs more room, and would be another with this one."""
        seen, plan = self.seen[place], self._plans[place.plan]
        if seen.request.room is Room.REASONING or not seen.needs_room or plan.misfit(room):
            return False
        return plan.budgets(room).reply_tokens > seen.request.limit or not seen.is_at_limit

    def _settle_by_trial(self, waiting: Sequence[Place]) -> None:
        """Gives a few documents room for reasoning, and the others too if that brings answers."""
        # Those that begin with a tag come first. A copy of the document is no reason for a trial.
        candidates = (place for place in waiting if not self.seen[place].copies_document)
        everyones = self._ranks.share(
            [(self.seen[place].thought is Thought.NONE, place) for place in candidates]
        )
        chosen = self._own([place for _, place in sorted(everyones)[: _TRIALS - len(self._trials)]])
        tried = self._ask(
            {place: self._request(place, Room.REASONING) for place in chosen},
            "get room for reasoning, to see whether the model uses it",
        )
        self._trials += self._ranks.share(
            [
                _Trial(bool(seen.closer) and seen.has_answer, not seen.is_at_limit and seen.has_answer)
                for seen in tried.values()
            ]
        )
        finished = sum(trial.finished_and_answered for trial in self._trials)
        if any(trial.closed_and_answered for trial in self._trials) or 2 * finished > len(self._trials):
            self.seen |= tried
            self._give_reasoning_room(waiting)
        else:
            self.seen |= {place: seen for place, seen in tried.items() if seen.has_failed}

    def _ask_for_likelihoods(self, places: Sequence[Place]) -> None:
        if not places:
            return
        plan = self._plans[places[0].plan]
        if isinstance(plan, LikelihoodPlan) and plan.mode.chat and plan.model.tokens:
            refuse_reasoning(self._send([plan.first_words()])[0].text)
        requests = {place: self._request(place) for place in progress(self._own(places), "Building prompts")}
        for (place, request), reply in zip(
            requests.items(), self._send(list(requests.values())), strict=True
        ):
            self.seen[place] = Observation(request, reply, scored="")

    def _ask_constrained(self, places: Sequence[Place]) -> None:
        if not places:
            return
        closer = self._find_closer(places[0])
        if closer:
            self._require_reasoning_room({self._plans[place.plan] for place in places})
        self.seen |= self._ask(
            {
                place: self._plans[place.plan].constrained_request(place.document, closer)
                for place in progress(self._own(places), "Building prompts")
            }
        )

    def _find_closer(self, place: Place) -> str | None:
        """Gives the tag that ends the model's reasoning, if it reasons. A free reply shows it."""
        plan = self._plans[place.plan]
        cues = plan.model.cues
        if cues.closer or not plan.mode.chat:
            return cues.closer
        if cues.opener and opens_reasoning(cues.opener):
            return closer_of(cues.opener)
        seen = self._ask({place: self._request(place)})[place]
        opener = cues.opener or leading_opener(seen.reply.text)
        if opener and opens_reasoning(opener):
            return closer_of(opener)
        if seen.thought is Thought.SUSPECTED and not plan.misfit(Room.REASONING):
            seen = self._ask({place: self._request(place, Room.REASONING)})[place]
        return seen.closer

    def _request(self, place: Place, room: Room | None = None) -> Request:
        plan = self._plans[place.plan]
        return plan.request(place.document, room or plan.first_room)

    def _ask(self, requests: dict[Place, Request], why: str = "") -> dict[Place, Observation]:
        if not requests:
            return {}
        if why:
            log.info(f"{len(requests):,} replies {why}.")
        replies = self._send(list(requests.values()))
        return {
            place: observe(request, _with_ending(reply, request, self.seen.get(place)))
            for (place, request), reply in zip(requests.items(), replies, strict=True)
        }

    def _own(self, places: Iterable[Place]) -> list[Place]:
        return [place for place in places if place.document % self._ranks.size == self._ranks.rank]

    @staticmethod
    def _require_reasoning_room(plans: Iterable[Plan]) -> None:
        misfits = sorted(
            f"  {one.task.spec.name} {one.misfit(Room.REASONING)}\n"
            for one in plans
            if one.misfit(Room.REASONING)
        )
        if misfits:
            raise LegalError(
                f"This model reasons, and its window is too small for that:\n{''.join(misfits)}Give it a longer "
                "window (max_length or max_model_len in --model_args), or set a lower max_gen_toks in --gen_kwargs."
            )


def _with_ending(reply: Reply, request: Request, earlier: Observation | None) -> Reply:
    """Estimates the ending of a reply whose back end doesn't tell it. A token has at least one byte."""
    if reply.ending is not Ending.UNKNOWN:
        return reply
    size, least = len(reply.text.encode(errors="replace")), float(request.limit)
    if earlier and earlier.is_at_limit:
        # The earlier reply shows how long this model's tokens are.
        before = len(earlier.reply.text.encode(errors="replace"))
        least = max(least, before + 1, 0.7 * before * request.limit / earlier.request.limit)
    return replace(reply, ending=Ending.AT_LIMIT if size >= least else Ending.FINISHED)
