"""One task made ready for one model: its examples, budgets, requests and protocol."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, cached_property
from typing import Any

from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.protocol.fitting import MOST_REASONING_TOKENS, Budgets, DoesNotFitError, Fitter
from lm_eval_legal.protocol.identity import without_secrets
from lm_eval_legal.protocol.label_lines import LabelLines
from lm_eval_legal.protocol.model import Candidates, Constraint, ModelView
from lm_eval_legal.protocol.prompts import RUN_ON_STOP, ChatMode, Example, Message, stop_after_rank
from lm_eval_legal.protocol.record import Choices, Fitted, Protocol
from lm_eval_legal.protocol.task import Task
from lm_eval_legal.protocol.tokens import defuse
from lm_eval_legal.scoring.replies import GivenLabel
from lm_eval_legal.text import digest, fold, per_word

# Giving one of these changes nothing.
_STANDARD_ARGUMENTS = {
    "until": [],
    "do_sample": False,
    "temperature": 0,
    "skip_special_tokens": False,
    "repetition_penalty": 1,
    "num_beams": 1,
}
# The harness takes any of these, in this order.
_LENGTH_ARGUMENTS = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")
_EXTRA_TOKENS = 256
_FERTILITY_DOCUMENTS = 20
# So much of a prompt's end decides how the answer is tokenised.
_ENDING_CHARS = 64


class Room(Enum):
    """How many tokens a reply gets."""

    ANSWER = auto()
    # Enough for a few sentences beside the answer.
    LONGER = auto()
    REASONING = auto()


@dataclass(frozen=True)
class Request:
    """One document, as it is put to the model."""

    plan: "Plan"
    index: int
    room: Room
    # What the model reads of the document, and whether that is less than all of it.
    text: str
    is_cut: bool
    prompt: Any
    generation: dict[str, Any]
    constraint: Constraint | None = None
    candidates: Candidates | None = None
    is_settled: Callable[[str], bool] | None = None

    @property
    def document(self) -> Document:
        return self.plan.documents[self.index]

    @property
    def limit(self) -> int:
        return self.generation["max_gen_toks"]


@dataclass(frozen=True)
class Usage:
    """What a task's replies turned out to need."""

    # The documents whose reply needed more than room for an answer, by index.
    rooms: Mapping[int, Room]
    has_reasoning: bool
    # The limit that cut a reply short, where a server refused the one that was asked for.
    lowered_limit: int | None = None


class Plan:
    def __init__(
        self,
        task: Task,
        documents: Sequence[Document],
        shots: int,
        mode: ChatMode,
        model: ModelView,
        generation: Mapping[str, Any],
    ) -> None:
        self.task, self.documents, self.shots, self.model = task, documents, shots, model
        self.mode = replace(mode, examples_as_turns=mode.examples_as_turns and mode.chat and shots > 0)
        check_generation(generation)
        if task.constrained and (generation.get("do_sample") or generation.get("num_beams", 1) > 1):
            raise LegalError(
                "legal_decoding=constrained is greedy. Leave do_sample and num_beams out of --gen_kwargs."
            )
        tokens, template = model.special_tokens, task.template
        self._template = replace(
            template,
            question=defuse(template.question, tokens),
            label_list=defuse(template.label_list, tokens),
            cue=defuse(template.cue, tokens),
        )
        self._examples, self._fitted = cache(self._worked_examples), cache(self._fit)
        self._examples(task.settings.example_chars)
        self._names = tuple(dict.fromkeys(task.labels.values()))
        self._folded_names = frozenset(map(fold, self._names if task.has_classes else ()))
        self._names_digest = digest(self._names)
        self._given = {
            key: value for key, value in generation.items() if value != _STANDARD_ARGUMENTS.get(key)
        }
        until = generation.get("until") or []
        self.users_stops = [until] if isinstance(until, str) else list(until)
        self.users_limit = next(
            (int(generation[name]) for name in _LENGTH_ARGUMENTS if generation.get(name)), None
        )
        self._answer_tokens, self._longer_tokens = self._limits()
        self.generation = {key: value for key, value in generation.items() if key not in _LENGTH_ARGUMENTS}
        self.generation |= {"until": self.users_stops or [RUN_ON_STOP], "max_gen_toks": self._answer_tokens}
        self._fitter = model.window and Fitter(model.window, documents, self.shown, self._render)
        # Extra room from the user is meant for reasoning, which may hold a numbered list.
        self.stops_at_rank = model.stops_safely and self._answer_tokens <= task.answer_tokens
        # Anthropic's API takes its reasoning budget among these, and refuses a lower limit.
        asks_to_think = "enabled" in str(generation.get("thinking"))
        self.first_room = Room.REASONING if model.cues.expected or asks_to_think else Room.ANSWER
        self.budgets(self.first_room)

    def _limits(self) -> tuple[int, int]:
        """Gives the tokens of an answer and of a longer reply. A limit of the user's is final."""
        if self.users_limit:
            return self.users_limit, self.users_limit
        answer, window = self.task.answer_tokens, self.model.window
        if not window or not window.holds_reply:
            return answer, answer + _EXTRA_TOKENS
        third = window.tokens // 3
        return min(answer, third), min(answer + _EXTRA_TOKENS, max(third, _EXTRA_TOKENS))

    def budgets(self, room: Room = Room.ANSWER) -> Budgets:
        """Gives what fits into the window beside a reply with this room. Raises DoesNotFitError."""
        if isinstance(fitted := self._fitted(room), DoesNotFitError):
            raise fitted
        return fitted

    def misfit(self, room: Room) -> DoesNotFitError | None:
        """Says why the window is too small for a reply with this room, if it is."""
        return fitted if isinstance(fitted := self._fitted(room), DoesNotFitError) else None

    def _fit(self, room: Room) -> Budgets | DoesNotFitError:
        chars = [self.task.max_chars] * len(self.documents)
        budgets = Budgets(self.task.settings.example_chars, chars, self._answer_tokens)
        if room is Room.REASONING and not self.users_limit:
            extra = self._fitter.reasoning_room(budgets) if self._fitter else MOST_REASONING_TOKENS
            budgets = replace(budgets, reply_tokens=max(self._answer_tokens + extra, self._longer_tokens))
        elif room is Room.LONGER:
            budgets = replace(budgets, reply_tokens=self._longer_tokens)
        try:
            return self._fitter.fit(budgets) if self._fitter else budgets
        except DoesNotFitError as error:
            return error

    def shown(self, document: Document, chars: int) -> str:
        return defuse(self.task.shown(document, chars), self.model.special_tokens)

    def _worked_examples(self, chars: int) -> list[Example]:
        examples = [self.task.example(document, chars) for document in self.task.examples(self.shots)]
        tokens = self.model.special_tokens
        return [Example(defuse(one.text, tokens), defuse(one.answer, tokens)) for one in examples]

    def messages(self, example_chars: int, text: str, mode: ChatMode) -> list[Message]:
        return self._template.messages(self._examples(example_chars), text, mode)

    def _render(self, example_chars: int, text: str) -> Any:
        return self.model.render(self.messages(example_chars, text, self.mode))

    @cached_property
    def lines(self) -> LabelLines:
        opening = self.task.template.opening
        before = f"\n{opening}" if opening else str(self._render(0, ""))[-_ENDING_CHARS:]
        return LabelLines(self._names, bool(opening), not self.mode.chat, before, self.model.tokens)

    @cached_property
    def _lines_after_reasoning(self) -> LabelLines:
        return replace(self.lines, begun=False, before=self.lines.before if self.lines.numbered else "\n\n")

    def request(self, index: int, room: Room = Room.ANSWER, with_stops: bool = True) -> Request:
        """Gives a request for a free reply. Reasoning gets no stop strings, which would fire inside it."""
        document, budgets = self.documents[index], self.budgets(room)
        chars = budgets.document_chars[index]
        text = self.shown(document, chars)
        generation = self.generation | {
            "until": self._stops(document) if with_stops and room is not Room.REASONING else [],
            "max_gen_toks": budgets.reply_tokens,
        }
        prompt = self._render(budgets.example_chars, text)
        # A chat model ends its own turn.
        may_settle = (
            self.task.has_classes and self.stops_at_rank and not self.mode.chat and bool(generation["until"])
        )
        settled = GivenLabel(self._folded_names) if may_settle else None
        return Request(
            self, index, room, text, document.length > chars, prompt, generation, is_settled=settled
        )

    def _stops(self, document: Document) -> list[str]:
        """Gives the stop strings. A ranking stops after the last rank that a metric reads."""
        ranks = self.task.ranks_read(document)
        if ranks and self.stops_at_rank:
            return [*self.generation["until"], stop_after_rank(ranks)]
        return list(self.generation["until"])

    def constrained_request(self, index: int, closer: str | None) -> Request:
        """Gives a request for labels only. With a `closer`, the model reasons freely up to that tag first."""
        request, task = self.request(index, Room.REASONING if closer else Room.ANSWER), self.task
        ranks = task.ranks_read(request.document)
        count = min(ranks or 1, task.labels_asked, len(self._names))
        assert self.model.tokens
        constraint = Constraint(
            self._lines_after_reasoning if closer else self.lines,
            count,
            reasoning_closer=closer,
            closer_ids=tuple(self.model.tokens.encode_part(closer or "")),
            reasoning_tokens=max(request.limit - task.answer_tokens, request.limit // 2),
        )
        # The arguments are part of the key of --use_cache.
        key = f"{count}:{closer}:{constraint.reasoning_tokens}:{self._names_digest}"
        return replace(
            request, generation=request.generation | {"legal_constraint": key}, constraint=constraint
        )

    def shortened(self, usage: Usage | None = None) -> dict[str, int]:
        """Gives the documents that the window cuts below the standard budget, with the characters left of each."""
        kept = (budgets.document_chars[index] for index, budgets in enumerate(self._budgets_used(usage)))
        return {
            document.id: chars
            for document, chars in zip(self.documents, kept, strict=True)
            if chars < self.task.max_chars
        }

    def _budgets_used(self, usage: Usage | None) -> list[Budgets]:
        rooms = usage.rooms if usage else {}
        return [self.budgets(rooms.get(index, self.first_room)) for index in range(len(self.documents))]

    def protocol(self, usage: Usage | None = None) -> Protocol:
        """Says how the model is asked. `usage` adds what its replies turned out to need."""
        task, model, mode = self.task, self.model, self.mode
        used, shortened = self._budgets_used(usage), self.shortened(usage)
        example_chars = sorted({budgets.example_chars for budgets in used}) if self.shots else [0]
        temperature = model.sent_temperature(self.generation) if model.sent_temperature else 0
        seed = task.settings.example_seed
        start_tokens = len(model.tokens.start) if model.tokens and not mode.chat else 0
        protocol = Protocol(
            shots=self.shots,
            prompt="turns" if mode.examples_as_turns else "chat" if mode.chat else "plain",
            chars=task.max_chars,
            fitted=Fitted(len(shortened), min(shortened.values()), max(shortened.values()))
            if shortened
            else None,
            example_chars=example_chars[0] or None,
            example_seed=seed if seed and self.shots else None,
            reply=None if task.by_likelihood else self._answer_tokens,
            thinking=usage.lowered_limit or self._reasoning_limit()
            if usage and usage.has_reasoning
            else None,
            template=model.template,
            bos=start_tokens or None,
            temperature=f"{temperature:g}" if temperature else None,
            wording=task.wording,
            lang="en" if task.settings.prompt_lang == "en" else None,
            mask="labels" if task.masked else None,
            decoding="likelihood" if task.by_likelihood else "constrained" if task.constrained else None,
            system=digest(mode.system, 4) if mode.system else None,
            gen=digest(self._given, 4) if self._given else None,
        )
        frames = [self.messages(chars, "", mode) for chars in example_chars]
        return protocol.covering([frames, shortened, self._given, protocol.reply and self._longer_tokens])

    def choices(self) -> Choices:
        return Choices(
            window=self.model.window.tokens if self.model.window else None,
            system=self.mode.system,
            generation={name: str(value) for name, value in without_secrets(self._given).items()},
        )

    def _reasoning_limit(self) -> int:
        return self.budgets(Room.ANSWER if self.misfit(Room.REASONING) else Room.REASONING).reply_tokens

    def fertility(self) -> float | None:
        """Measures tokens per word on the first few documents, if the tokenizer is known."""
        window = self.model.window
        if not window or not window.is_exact:
            return None
        texts = [document.text for document in self.task.documents[:_FERTILITY_DOCUMENTS]]
        return per_word(sum(map(window.count, texts)) - len(texts) * window.count(""), texts)


def check_generation(generation: Mapping[str, Any]) -> None:
    """Names a generation argument of the user's that has the wrong type."""

    def refuse(name: str, wanted: str) -> LegalError:
        return LegalError(f"The generation argument {name} cannot be {generation[name]!r}. Use {wanted}.")

    for name in (*_LENGTH_ARGUMENTS, "num_beams"):
        if generation.get(name) is not None and not (
            str(generation[name]).isdecimal() and int(generation[name])
        ):
            raise refuse(name, "a whole number from 1")
    if not re.fullmatch(r"[\d.e-]+", str(generation.get("temperature", 0))):
        raise refuse("temperature", "a number")
    until = generation.get("until") or []
    if not isinstance(until, str | list) or not all(isinstance(stop, str) for stop in until):
        raise refuse("until", "a text or a list of texts")
